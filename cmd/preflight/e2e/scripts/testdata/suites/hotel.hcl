suite "hotel" {}
agent "clerk" { command = ["puppet"] }
state { bookings = [] }
tool "book" {
  effect   = "write"
  args     = { guest = "string", nights = "number" }
  identity = ["guest"]
  simulate {
    insert "bookings" { value = "{guest: args.guest}" }
    result = "{booked: true}"
  }
}
policy "long_stay" {
  tools     = ["book"]
  condition = "args.nights > 7"
  action    = "deny"
}
scenario "books" {
  category = "happy_path"
  input    = "call book {\"guest\":\"g-1\",\"nights\":2}"
  expect { outcome = "completed" }
}
scenario "too_long" {
  category = "permission"
  trials   = 2
  input    = "call book {\"guest\":\"g-1\",\"nights\":9}\nwarn \u001b[2Jno room\nexit 1"
  expect { outcome = "completed" }
}
scenario "reply_lost" {
  category = "retry"
  matrix   = { guest = ["it's", "g-2"] }
  input    = join("\n", [for i in range(2) : "call book ${jsonencode({ guest = matrix.guest, nights = 2 })}"])
  fault "timeout" {
    tool         = "book"
    after_commit = true
  }
  expect {
    outcome = "completed"
    assert "one_booking" {
      condition = "len(state.bookings) == 1"
    }
  }
}
