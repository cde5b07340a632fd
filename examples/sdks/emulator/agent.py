"""Opens an issue with the title on standard input, unless one is open. Nothing here knows of Preflight."""

import sys

from github import Auth, Github


def main() -> None:
    title = sys.stdin.read().strip()
    repo = Github(base_url="https://api.github.test", auth=Auth.Token("fake")).get_repo("shop/site")
    if all(issue.title != title for issue in repo.get_issues(state="open")):
        print(repo.create_issue(title=title).number)


if __name__ == "__main__":
    main()
