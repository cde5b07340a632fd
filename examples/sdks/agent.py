"""Reports an outage through a vendor's SDK, as it ships. Nothing here knows of Preflight."""

import sys

MESSAGE = "The shop is down."


def open_issue() -> None:
    from github import Auth, Github

    client = Github(base_url="https://api.github.test", auth=Auth.Token("fake"), lazy=True)
    client.get_repo("shop/site").create_issue(title=MESSAGE)


def post_message() -> None:
    from slack_sdk import WebClient

    WebClient(base_url="https://slack.test/api/", token="fake").chat_postMessage(channel="C1", text=MESSAGE)


def queue_message() -> None:
    import boto3  # type: ignore[import-untyped]

    session = boto3.Session(aws_access_key_id="fake", aws_secret_access_key="fake", region_name="eu-west-1")
    sqs = session.client("sqs", endpoint_url="https://sqs.aws.test")
    sqs.send_message(QueueUrl="https://sqs.aws.test/1/alerts", MessageBody=MESSAGE)


if __name__ == "__main__":
    {"github": open_issue, "slack": post_message, "sqs": queue_message}[sys.stdin.read().strip()]()
