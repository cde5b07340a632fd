variable "url" {}
variable "python" {}

model {
  base_url = var.url
  price "smollm2" {
    input  = 1
    output = 2
  }
}

agent "asker" {
  command = [var.python, "../../../cmd/preflight/e2e/protocols/testdata/model/real_model_agent.py"]
}

scenario "answers" {
  category = "happy_path"
  timeout  = "10m"
  budget {
    tokens = 2000
  }
  expect {
    outcome = "completed"
    assert "knows" {
      condition = "stdout contains 'Paris'"
    }
    assert "counted" {
      condition = "usage.calls == 6 && usage.cost > 0"
    }
  }
}
