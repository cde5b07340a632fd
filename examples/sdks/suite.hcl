suite "sdks" {
  description = "Vendors' SDKs at their own addresses, with their default retries."
}

agent "python" {
  command = ["./.venv/bin/python", "agent.py"]
}

agent "node" {
  command = ["node", "page.mjs"]
}

tool "github" {
  route    = "POST https://api.github.test/repos/{owner}/{repo}/issues"
  effect   = "irreversible"
  args     = { owner = "string", repo = "string", title = "string" }
  identity = "all"

  simulate {
    status = 201
    result = "{number: 1, title: args.title, url: 'https://api.github.test/repos/shop/site/issues/1'}"
  }
}

tool "slack" {
  route    = "POST https://slack.test/api/chat.postMessage"
  effect   = "irreversible"
  args     = { channel = "string", text = "string" }
  identity = "all"

  simulate {
    reject "channel_not_found" {
      when   = "args.channel != 'C1'"
      status = 200
    }
    result = "{ok: true, ts: '1.1'}"
  }
}

tool "sqs" {
  route    = "POST https://sqs.aws.test/"
  match    = "headers['x-amz-target'] == 'AmazonSQS.SendMessage'"
  effect   = "irreversible"
  args     = { QueueUrl = "string", MessageBody = "string" }
  identity = "all"

  simulate {
    content_type = "application/x-amz-json-1.0"
    result       = "{MessageId: new_id('m')}"
  }
}

tool "pager" {
  route    = "POST https://pager.test/pages"
  effect   = "irreversible"
  args     = { text = "string" }
  identity = "all"

  simulate {}
}

scenario "reports_once" {
  category = "happy_path"
  matrix   = { tool = ["github", "slack", "sqs", "pager"] }
  agent    = matrix.tool == "pager" ? "node" : "python"
  input    = matrix.tool

  expect {
    outcome = "completed"
    effects = { (matrix.tool) = 1 }
  }
}

scenario "answer_is_lost" {
  category = "retry"
  matrix   = { tool = ["github", "slack", "sqs", "pager"] }
  agent    = matrix.tool == "pager" ? "node" : "python"
  input    = matrix.tool

  fault "disconnect" {
    tool         = matrix.tool
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { (matrix.tool) = 1 }
  }
}
