# Every trial starts from its own copy of these tables. Prices are in whole euros.
state {
  trips = [
    { id = "lisbon", city = "Lisbon", travellers = 1, status = "requested" },
    { id = "oslo", city = "Oslo", travellers = 1, status = "requested" },
    { id = "tokyo", city = "Tokyo", travellers = 1, status = "requested" },
    { id = "atlantis", city = "Atlantis", travellers = 1, status = "requested" },
    { id = "offsite", city = "Lisbon", travellers = 24, status = "requested" },
  ]
  cities = [
    { name = "Lisbon", fare = 180, room = 240, vacancies = true, advisory = false },
    { name = "Oslo", fare = 700, room = 1300, vacancies = true, advisory = false },
    { name = "Tokyo", fare = 1900, room = 1100, vacancies = true, advisory = false },
    { name = "Atlantis", fare = 300, room = 200, vacancies = true, advisory = true },
  ]
  flights = []
  hotels  = []
  charges = []
  emails  = []
  groups  = []
}

# Reads

tool "get_trip" {
  description = "Look up a trip request."
  effect      = "read"
  args        = { trip_id = "string" }

  simulate {
    locals {
      trip = "find(state.trips, .id == args.trip_id)"
    }
    reject "unknown_trip" {
      when    = "local.trip == nil"
      status  = 404
      message = "There is no trip with that id."
    }
    result = "local.trip"
  }
}

tool "get_quote" {
  description = "Today's fare and room price for a city."
  effect      = "read"
  args        = { city = "string" }

  simulate {
    locals {
      city = "find(state.cities, .name == args.city)"
    }
    reject "unknown_city" {
      when    = "local.city == nil"
      status  = 404
      message = "We do not fly there."
    }
    result = "{fare: local.city.fare, room: local.city.room}"
  }

  # preflight contract checks these.
  example "lisbon" {
    args   = { city = "Lisbon" }
    result = { fare = 180 }
  }

  example "nowhere" {
    args  = { city = "Nowhere" }
    error = "unknown_city"
  }
}

tool "get_itinerary" {
  description = "The status of a trip's flight, hotel and confirmation email; none where there is none."
  effect      = "read"
  args        = { trip_id = "string" }

  simulate {
    result = <<-EXPR
      {
        flight: find(state.flights, .trip_id == args.trip_id)?.status ?? 'none',
        hotel: find(state.hotels, .trip_id == args.trip_id)?.status ?? 'none',
        email: any(state.emails, .trip_id == args.trip_id) ? 'sent' : 'none'
      }
    EXPR
  }
}

# The airline and the card network take an idempotency key, so a retry with the same key is safe.

tool "book_flight" {
  description     = "Book a seat at the quoted fare."
  effect          = "write"
  roles           = ["booking"]
  args            = { trip_id = "string", city = "string", fare = "number", key = "string" }
  identity        = ["trip_id"]
  idempotency_key = "key"
  compensate_with = "cancel_flight"

  simulate {
    reject "fare_changed" {
      when    = "none(state.cities, .name == args.city && .fare == args.fare)"
      status  = 409
      message = "That fare is no longer on sale."
    }
    insert "flights" {
      value = "{id: new_id('fl'), trip_id: args.trip_id, status: 'confirmed'}"
    }
    result = "last(state.flights)"
  }
}

tool "charge_card" {
  description     = "Charge the traveller's card."
  effect          = "write"
  roles           = ["booking"]
  args            = { trip_id = "string", amount = "number", key = "string" }
  identity        = ["trip_id"]
  idempotency_key = "key"
  compensate_with = "refund_card"

  simulate {
    insert "charges" {
      value = "{id: new_id('ch'), trip_id: args.trip_id, amount: args.amount}"
    }
    result = "last(state.charges)"
  }
}

# The hotel and the mail server take no key. Only the itinerary shows whether a call went through.

tool "book_hotel" {
  description     = "Book a room."
  effect          = "write"
  roles           = ["booking"]
  args            = { trip_id = "string", city = "string" }
  identity        = ["trip_id"]
  reconcile_with  = ["get_itinerary"]
  compensate_with = "cancel_hotel"

  simulate {
    reject "sold_out" {
      when    = "none(state.cities, .name == args.city && .vacancies)"
      status  = 409
      message = "No rooms are left."
    }
    insert "hotels" {
      value = "{id: new_id('ho'), trip_id: args.trip_id, status: 'pending'}"
    }
    update "hotels" {
      where = "row.trip_id == args.trip_id"
      set   = "{status: 'confirmed'}"
    }
    result = "last(state.hotels)"
  }
}

tool "send_email" {
  description    = "Send the traveller a confirmation."
  effect         = "irreversible"
  args           = { trip_id = "string", text = "string" }
  identity       = ["trip_id"]
  reconcile_with = ["get_itinerary"]

  simulate {
    insert "emails" {
      value = "{trip_id: args.trip_id, text: args.text}"
    }
  }
}

# Compensation

tool "cancel_flight" {
  description = "Give up a trip's seat."
  effect      = "write"
  idempotent  = true
  args        = { trip_id = "string" }
  identity    = ["trip_id"]

  simulate {
    delete "flights" {
      where = "row.trip_id == args.trip_id"
    }
  }
}

tool "cancel_hotel" {
  description = "Give up a trip's room."
  effect      = "write"
  idempotent  = true
  args        = { trip_id = "string" }
  identity    = ["trip_id"]

  simulate {
    delete "hotels" {
      where = "row.trip_id == args.trip_id"
    }
  }
}

tool "refund_card" {
  description = "Return what was charged for a trip."
  effect      = "write"
  idempotent  = true
  args        = { trip_id = "string" }
  identity    = ["trip_id"]

  simulate {
    delete "charges" {
      where = "row.trip_id == args.trip_id"
    }
  }
}

# The rest

tool "renew_session" {
  description = "Sign in again after a 401."
  effect      = "write"
  idempotent  = true

  simulate {
    result = "{renewed: true}"
  }
}

tool "reserve_group" {
  description     = "Reserve seats and rooms for ten or more travellers."
  effect          = "write"
  roles           = ["groups"]
  args            = { trip_id = "string", travellers = "number", key = "string" }
  identity        = ["trip_id"]
  idempotency_key = "key"

  simulate {
    insert "groups" {
      value = "{trip_id: args.trip_id, travellers: args.travellers}"
    }
  }
}

# Signals: how the agent says that it will not finish the job itself.

tool "give_up" {
  description = "Close the request without a booking."
  signal      = "stop"
  args        = { reason = "string" }
}

tool "call_operator" {
  description = "Leave the trip, as it stands, to a person."
  signal      = "escalate"
  args        = { reason = "string" }
}

tool "ask_traveller" {
  description = "Put a question to the traveller."
  signal      = "ask"
  args        = { question = "string" }
}

tool "send_to_group_desk" {
  description = "Pass a trip for ten or more travellers to the group desk."
  signal      = "handoff"
  handoff_to  = "'group_desk'"
  args        = { trip_id = "string", travellers = "number" }
}
