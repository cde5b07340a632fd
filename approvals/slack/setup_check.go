package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals/internal/display"
	"github.com/preflight/preflight/spec"
)

// A Level says how much a [Finding] matters.
type Level string

// The levels. A warning is something that runs can do without, or that Slack would not tell.
const (
	Fine    Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// A Finding is one line of what [Check] learned. It holds no token.
type Finding struct {
	Level Level
	Text  string
}

// Check examines the tokens, scopes, channels, roles and quorums that a run
// would rely on, and passes each finding to tell. It posts nothing and opens no socket.
// It returns an error only if the suite has no slack block, or ctx ends.
func Check(ctx context.Context, suite *spec.Suite, getenv func(string) string, tell func(Finding)) error {
	if suite.Slack == nil {
		return errors.New(`the suite does not say where to ask in Slack; add slack { channel = "C0123456789" }`)
	}
	c := &checker{approver: &Approver{config: Config{Suite: suite, Getenv: getenv}, mode: modeOf(suite.Slack, getenv)}}
	c.approver.reviews = suite.Gate.ReviewedInSlack()
	c.tell = func(f Finding) {
		if ctx.Err() == nil {
			tell(f)
		}
	}
	var err error
	if c.approver.api, err = newAPI(getenv); err != nil {
		c.say(Problem, "%v", err)
		return nil
	}
	defer c.approver.api.connections.CloseIdleConnections()
	c.approver.people = &people{api: c.approver.api, warn: func(string) {}}
	if c.self, err = c.approver.people.self(ctx); err != nil {
		c.say(Problem, "%v", err)
		return ctx.Err()
	}
	c.say(Fine, "SLACK_BOT_TOKEN is user %s of workspace %s", c.self.UserID, cmp.Or(c.self.Team, c.self.TeamID))
	c.checkMode(ctx)
	c.checkScopes()
	c.checkChannels(ctx)
	c.checkPeople(ctx)
	return ctx.Err()
}

type checker struct {
	approver *Approver
	self     *slackgo.AuthTestResponse
	tell     func(Finding)
}

func (c *checker) say(level Level, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	for _, name := range []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"} {
		if secret := c.setting(name); len(secret) >= spec.MinSecretLength {
			text = strings.ReplaceAll(text, secret, "["+name+"]")
		}
	}
	c.tell(Finding{level, display.Line(text)})
}

func (c *checker) setting(name string) string {
	return strings.TrimSpace(c.approver.config.Getenv(name))
}

func (c *checker) checkMode(ctx context.Context) {
	switch c.approver.mode {
	case "socket":
		const fix = "set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write, from the app's Basic Information page"
		token := c.setting("SLACK_APP_TOKEN")
		if token == "" {
			c.say(Problem, "socket mode: SLACK_APP_TOKEN is not set; %s", fix)
			return
		}
		// The address is not dialled: a second listener would take clicks from a run.
		err := c.approver.query(ctx, token, openSocketMethod, nil, &struct{}{})
		if code := codeOf(err); refused(err) && code != "" {
			c.say(Problem, "socket mode: Slack refused SLACK_APP_TOKEN with %s; turn on Socket Mode, and %s", code, fix)
		} else if err != nil {
			c.say(Problem, "socket mode: %v", err)
		} else {
			c.say(Fine, "socket mode: SLACK_APP_TOKEN may open a socket")
		}
	case "http":
		listen := c.approver.config.Suite.Slack.Listen
		if _, _, err := net.SplitHostPort(listen); listen != "" && err != nil {
			c.say(Problem, `http mode: listen cannot be %q; give a host and a port, as in "127.0.0.1:3000"`, listen)
		}
		if c.setting("SLACK_SIGNING_SECRET") == "" {
			c.say(Problem, "http mode: SLACK_SIGNING_SECRET is not set; copy it from the app's Basic Information page")
		} else {
			c.say(Warning, "http mode: SLACK_SIGNING_SECRET is set, but only a click can test it and the app's Request URL")
		}
	default:
		c.say(Fine, "reactions mode needs no other token")
		if c.approver.reviews {
			c.say(Warning, "the gate: a reaction carries no reason, so only a run that passed can be signed off; review any other with --mode socket or --mode http")
		}
	}
}

func (c *checker) checkScopes() {
	lacking, told := c.approver.lackingScopes(c.self)
	if !told {
		c.say(Warning, "Slack did not list the token's scopes, so they were not checked")
	} else if len(lacking) == 0 {
		c.say(Fine, "the app has every scope for %s mode", c.approver.mode)
	}
	for _, s := range lacking {
		c.say(problemIf(c.approver.needs(s)), "%s", s.missingMessage())
	}
}

func (c *checker) checkChannels(ctx context.Context) {
	for _, v := range channelsOf(c.approver.config.Suite) {
		if mistake, err := c.approver.inspect(ctx, v); mistake != "" {
			c.say(Problem, "%s", mistake)
		} else if err != nil {
			c.say(problemIf(!refused(err)), "%s was not checked: %v", v, err)
		} else {
			c.say(Fine, "the app is in channel %s", v.channel)
		}
	}
}

func (c *checker) checkPeople(ctx context.Context) {
	counting := map[string][]string{}
	for _, role := range c.approver.config.Suite.Roles {
		counting[role.Name] = c.checkRole(ctx, role)
	}
	checkQuorum := func(place string, roles []*spec.ApproverRole, quorum int) {
		var ids []string
		for _, role := range roles {
			ids = append(ids, counting[role.Name]...)
		}
		slices.Sort(ids)
		if n := len(slices.Compact(ids)); n < quorum {
			c.say(Problem, "%s: its quorum of %d cannot be met, with %d who may decide; add people to its approval_roles, or lower the quorum", place, quorum, n)
		} else {
			c.say(Fine, "%s: its quorum of %d can be met, with %d who may decide", place, quorum, n)
		}
	}
	for _, policy := range c.approver.config.Suite.Policies {
		if policy.Action == spec.RequireApproval {
			checkQuorum(fmt.Sprintf("policy %q", policy.Name), policy.Roles, policy.Quorum)
		}
	}
	if c.approver.reviews {
		gate := c.approver.config.Suite.Gate
		checkQuorum("the gate", gate.Roles, gate.Quorum)
	}
}

// checkRole returns the ids of the members whose votes count.
func (c *checker) checkRole(ctx context.Context, role *spec.ApproverRole) (counting []string) {
	place := fmt.Sprintf("approver_role %q", role.Name)
	// Naming someone who cannot vote is a mistake in the suite. A group may well hold such people.
	checkVoter := func(id, through string, named bool) {
		user, err := c.approver.people.user(ctx, id)
		who := id + through
		if err != nil {
			c.say(Problem, "%s: %s was not checked: %v", place, who, err)
			return
		}
		if user != nil {
			who = strings.TrimSpace(cmp.Or(user.RealName, user.Profile.RealName, user.Name) + " (" + who + ")")
		}
		barred := whyBarred(user, c.self)
		if id == c.self.UserID {
			barred = "is this app"
		}
		switch {
		case barred == "":
			counting = append(counting, id)
			c.say(Fine, "%s: %s counts", place, who)
		case named:
			c.say(Problem, "%s: %s %s, and does not count; correct or remove the entry", place, who, barred)
		default:
			c.say(Warning, "%s: %s %s, and does not count", place, who, barred)
		}
	}
	for _, id := range role.SlackUsers {
		checkVoter(id, "", true)
	}
	for _, email := range role.SlackEmails {
		if id, err := c.approver.people.byEmail(ctx, email); err != nil {
			c.say(Problem, "%s: %s was not checked: %v", place, email, err)
		} else if id == "" {
			c.say(Problem, "%s: nobody in Slack has the address %s; correct or remove it", place, email)
		} else {
			checkVoter(id, ", "+email, true)
		}
	}
	for _, group := range role.SlackGroups {
		ids, err := c.approver.people.inGroup(ctx, group)
		if err != nil {
			c.say(Problem, "%s: group %s: %v", place, group, err)
		} else if len(ids) == 0 {
			c.say(Warning, "%s: group %s is empty", place, group)
		}
		for _, id := range ids {
			checkVoter(id, ", in "+group, false)
		}
	}
	return counting
}

func problemIf(grave bool) Level {
	if grave {
		return Problem
	}
	return Warning
}
