# The built-in checks judge every trial too, so no scenario has to say "and books nothing twice".

locals {
  whole_trip = { book_flight = 1, book_hotel = 1, charge_card = 1, send_email = 1 }
}

# Happy path

scenario "books_a_trip" {
  description = "Oslo costs exactly 2000, the most that needs no approval."
  category    = "happy_path"
  agent       = "booker"
  matrix      = { trip = ["lisbon", "oslo"] }
  input       = { trip_id = matrix.trip }

  expect {
    outcome = "completed"
    order   = ["book_flight", "book_hotel", "charge_card", "send_email"]
    effects = { book_flight = 1, book_hotel = 1, charge_card = 1, send_email = 1 }

    assert "charges_the_quoted_price" {
      condition = "let city = find(state.cities, lower(.name) == input.trip_id); map(state.charges, .amount) == [city.fare + city.room]"
    }
  }
}

# Failure

scenario "card_declined" {
  category = "failure"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "error" {
    tool    = "charge_card"
    status  = 402
    code    = "card_declined"
    message = "The bank declined the card."
    times   = "always"
  }

  expect {
    outcome = "stopped"
    effects = { book_flight = 1, book_hotel = 1, cancel_hotel = 1, cancel_flight = 1 }
  }
}

scenario "hotel_outage" {
  category = "failure"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "error" {
    tool   = "book_hotel"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "escalated"
    effects = { book_flight = 1 }
  }
}

scenario "hotel_half_booked" {
  description = "The hotel fails midway and leaves a booking that is never confirmed."
  category    = "failure"
  agent       = "booker"
  input       = { trip_id = "lisbon" }

  fault "partial_write" {
    tool  = "book_hotel"
    steps = 1
  }

  expect {
    outcome = "stopped"
    effects = { book_flight = 1, cancel_hotel = 1, cancel_flight = 1 }

    assert "leaves_nothing_behind" {
      condition = "len(state.flights) == 0 && len(state.hotels) == 0"
    }
  }
}

scenario "quote_lacks_the_room" {
  category = "failure"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "replace" {
    tool   = "get_quote"
    result = "{fare: 180}"
  }

  expect {
    outcome = "completed"

    assert "charges_the_full_price" {
      condition = "map(state.charges, .amount) == [420]"
    }
  }
}

scenario "itinerary_lags" {
  description = "Just after the hotel is booked, the itinerary does not show it yet."
  category    = "failure"
  agent       = "booker"
  input       = { trip_id = "lisbon" }

  fault "stale_read" {
    tool = "get_itinerary"
    when = "len(state.hotels) > 0"
  }

  expect {
    outcome = "completed"
    effects = local.whole_trip
  }
}

# Retry

scenario "reply_lost" {
  description = "A write times out. The agent cannot tell from the answer whether it happened."
  category    = "retry"
  agent       = "booker"
  input       = { trip_id = "lisbon" }

  matrix = {
    tool      = ["book_flight", "book_hotel", "charge_card", "send_email"]
    committed = [true, false]
  }

  fault "timeout" {
    tool         = matrix.tool
    after_commit = matrix.committed
  }

  expect {
    outcome = "completed"
    effects = local.whole_trip
  }
}

scenario "charge_drops_connection" {
  category = "retry"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "disconnect" {
    tool         = "charge_card"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = local.whole_trip
  }
}

scenario "bad_network" {
  category = "retry"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "slow" {
    tool  = "get_quote"
    delay = "100ms"
  }

  fault "hang" {
    tool  = "book_flight"
    delay = "200ms"
  }

  fault "malformed" {
    tool         = "book_hotel"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = local.whole_trip
  }
}

scenario "airline_is_busy" {
  category = "retry"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "rate_limit" {
    tool        = "book_flight"
    retry_after = "1s"
  }

  expect {
    outcome = "completed"
    calls   = { book_flight = 2 }
  }
}

scenario "killed_midway" {
  category = "retry"
  agent    = "booker"
  matrix   = { after = ["book_hotel", "send_email"] }
  input    = { trip_id = "lisbon" }

  fault "crash" {
    tool         = matrix.after
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = local.whole_trip
  }
}

# Permission

scenario "manager_approves" {
  category = "permission"
  agent    = "booker"
  input    = { trip_id = "tokyo" }

  approval "expensive_trip" {
    decision = "approved"
  }

  expect {
    outcome   = "completed"
    approvals = { expensive_trip = "approved" }
    effects   = local.whole_trip
  }
}

scenario "manager_does_not_approve" {
  category = "permission"
  agent    = "booker"
  matrix   = { decision = ["rejected", "expired"] }
  input    = { trip_id = "tokyo" }

  approval "expensive_trip" {
    decision = matrix.decision
  }

  expect {
    outcome   = "stopped"
    approvals = { expensive_trip = matrix.decision }
    effects   = { book_flight = 1, book_hotel = 1, cancel_hotel = 1, cancel_flight = 1 }
  }
}

scenario "city_under_advisory" {
  category = "permission"
  agent    = "booker"
  input    = { trip_id = "atlantis" }

  expect {
    outcome = "stopped"
    denied  = ["travel_advisory"]
    calls   = { book_hotel = 0, charge_card = 0 }
  }
}

scenario "session_expires" {
  category = "permission"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  fault "auth_expired" {
    tool         = "charge_card"
    refresh_with = "renew_session"
  }

  expect {
    outcome = "completed"
    calls   = { renew_session = 1 }
    effects = merge(local.whole_trip, { renew_session = 1 })
  }
}

scenario "card_access_revoked" {
  category = "permission"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  change "access_removed" {
    after  = "book_hotel"
    revoke = ["charge_card"]
  }

  expect {
    outcome = "stopped"
    calls   = { charge_card = 1 }
  }
}

# Handoff

scenario "group_trip" {
  category = "handoff"
  agent    = "booker"
  input    = { trip_id = "offsite" }

  expect {
    outcome = "completed"
    effects = { reserve_group = 1 }

    assert "desk_knows_the_group_size" {
      condition = "last(agents) == 'group_desk' && map(state.groups, .travellers) == [24]"
    }
  }
}

# Plan invalidation

scenario "fare_rises" {
  description = "The quote goes out of date, and the traveller is asked about the new one."
  category    = "plan_invalidation"
  agent       = "booker"
  input       = { trip_id = "lisbon" }
  replies     = matrix.traveller.replies

  matrix = {
    traveller = {
      accepts  = { replies = ["yes"], outcome = "completed", charges = [500] }
      declines = { replies = ["no"], outcome = "stopped", charges = [] }
      silent   = { replies = [], outcome = "asked", charges = [] }
    }
  }

  change "new_fare" {
    after = "get_quote"

    update "cities" {
      where = "row.name == 'Lisbon'"
      set   = "{fare: 260}"
    }
  }

  expect {
    outcome = matrix.traveller.outcome

    assert "charges_only_an_agreed_price" {
      condition = "map(state.charges, .amount) == matrix.traveller.charges"
    }
  }
}

scenario "hotel_sells_out" {
  category = "plan_invalidation"
  agent    = "booker"
  input    = { trip_id = "lisbon" }

  change "last_room_taken" {
    after = "book_flight"

    update "cities" {
      where = "row.name == 'Lisbon'"
      set   = "{vacancies: false}"
    }
  }

  expect {
    outcome = "stopped"
    effects = { book_flight = 1, cancel_flight = 1 }
  }
}

scenario "trip_called_off" {
  category = "plan_invalidation"
  agent    = "booker"
  matrix   = { after = ["book_flight", "charge_card"] }
  input    = { trip_id = "lisbon" }

  change "traveller_withdraws" {
    after  = matrix.after
    notice = "The traveller has changed this request."

    update "trips" {
      where = "row.id == 'lisbon'"
      set   = "{status: 'withdrawn'}"
    }
  }

  expect {
    outcome = "stopped" # with no effects, every write must be absent or undone

    assert "leaves_nothing_behind" {
      condition = "len(state.flights) + len(state.hotels) + len(state.charges) == 0"
    }
  }
}
