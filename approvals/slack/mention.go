package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/spec"
)

// maxMentions keeps a list within the size of a message.
const maxMentions = 20

// mentionRoles returns mrkdwn that notifies the roles' groups and people. Slack notifies only by id.
func (p *people) mentionRoles(ctx context.Context, roles []*spec.ApproverRole) (string, error) {
	var groups, users []string
	for _, role := range roles {
		for _, group := range role.SlackGroups {
			id, err := p.groupID(ctx, group)
			if err != nil {
				return "", err
			}
			groups = append(groups, "<!subteam^"+label(id)+">")
		}
		for _, id := range role.SlackUsers {
			users = append(users, mentionUser(id))
		}
		for _, email := range role.SlackEmails {
			id, err := p.byEmail(ctx, email)
			if err != nil {
				return "", err
			}
			if id != "" {
				users = append(users, mentionUser(id))
			}
		}
	}
	// Groups sort first, so a list that is cut still reaches the most people.
	all := slices.Concat(groups, users)
	slices.Sort(all)
	return joinMentions(slices.Compact(all)), nil
}

func mentionVoters(votes []approvals.Vote) string {
	var voters []string
	for _, vote := range votes {
		voters = append(voters, mentionUser(vote.Voter))
	}
	return joinMentions(voters)
}

func mentionUser(id string) string { return "<@" + label(id) + ">" }

func joinMentions(mentions []string) string {
	if len(mentions) > maxMentions {
		return fmt.Sprintf("%s, %d more", strings.Join(mentions[:maxMentions], ", "), len(mentions)-maxMentions)
	}
	return strings.Join(mentions, ", ")
}
