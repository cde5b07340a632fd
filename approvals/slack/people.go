package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/spec"
)

// freshFor bounds how long someone who has left a group, or the workspace, can still decide.
const freshFor = time.Minute

var groupIDShape = regexp.MustCompile(`^S[A-Z0-9_]+$`)

type people struct {
	api  *api
	warn func(string)

	identity cache[*slackgo.AuthTestResponse]
	users    cache[*slackgo.User]
	emails   cache[string]
	handles  cache[[]slackgo.UserGroup]
	groups   cache[[]string]
}

// self returns the app's own user and workspace.
func (p *people) self(ctx context.Context) (*slackgo.AuthTestResponse, error) {
	return p.identity.get(ctx, "", 24*time.Hour, func() (self *slackgo.AuthTestResponse, err error) {
		err = p.api.call(ctx, "auth.test", func() (err error) {
			self, err = p.api.AuthTestContext(ctx)
			return err
		})
		return self, err
	})
}

// members returns the ids of everyone whom the roles name.
func (p *people) members(ctx context.Context, roles []*spec.ApproverRole) ([]string, error) {
	var ids []string
	for _, role := range roles {
		ids = append(ids, role.SlackUsers...)
		for _, email := range role.SlackEmails {
			id, err := p.byEmail(ctx, email)
			if err != nil {
				return nil, fmt.Errorf("approver_role %q: %w", role.Name, err)
			}
			if id == "" {
				p.warn(fmt.Sprintf("approver_role %q: nobody in Slack has the address %s; correct or remove it", role.Name, email))
				continue
			}
			ids = append(ids, id)
		}
		for _, group := range role.SlackGroups {
			members, err := p.inGroup(ctx, group)
			if err != nil {
				return nil, fmt.Errorf("approver_role %q: group %s: %w", role.Name, group, err)
			}
			ids = append(ids, members...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (p *people) byEmail(ctx context.Context, email string) (string, error) {
	return p.emails.get(ctx, email, time.Hour, func() (id string, err error) {
		err = p.api.call(ctx, "users.lookupByEmail", func() error {
			user, err := p.api.GetUserByEmailContext(ctx, email)
			if err != nil {
				return err
			}
			id = user.ID
			if id == "" {
				return errIncomplete
			}
			return nil
		})
		if codeOf(err) == "users_not_found" {
			return "", nil
		}
		return id, err
	})
}

// groupID takes a user group's id or its handle.
func (p *people) groupID(ctx context.Context, group string) (string, error) {
	if groupIDShape.MatchString(group) {
		return group, nil
	}
	all, err := p.handles.get(ctx, "", time.Hour, func() (all []slackgo.UserGroup, err error) {
		err = p.api.call(ctx, "usergroups.list", func() (err error) {
			all, err = p.api.GetUserGroupsContext(ctx)
			return err
		})
		return all, err
	})
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(all, func(g slackgo.UserGroup) bool { return g.Handle == strings.TrimPrefix(group, "@") })
	if i < 0 {
		return "", &failure{message: "no user group has that handle; " + fixes["no_such_subteam"], refusal: true}
	}
	return all[i].ID, nil
}

func (p *people) inGroup(ctx context.Context, group string) ([]string, error) {
	group, err := p.groupID(ctx, group)
	if err != nil {
		return nil, err
	}
	return p.groups.get(ctx, group, freshFor, func() (ids []string, err error) {
		err = p.api.call(ctx, "usergroups.users.list", func() (err error) {
			ids, err = p.api.GetUserGroupMembersContext(ctx, group)
			return err
		})
		return ids, err
	})
}

type eligibility struct {
	name string
	// barred is why it does not, as in "is a guest"; empty if it does.
	barred string
	bot    bool // a bot gets no private notice
}

// eligibilityOf checks a voter. After an error, it is safe neither to count the vote nor to ignore it.
func (p *people) eligibilityOf(ctx context.Context, id string, roles []*spec.ApproverRole) (eligibility, error) {
	self, err := p.self(ctx)
	if err != nil {
		return eligibility{}, err
	}
	if id == self.UserID {
		return eligibility{barred: "is this app", bot: true}, nil
	}
	members, err := p.members(ctx, roles)
	if err != nil {
		return eligibility{}, err
	}
	if !slices.Contains(members, id) {
		return eligibility{barred: "is not in an approver role of this policy"}, nil
	}
	user, err := p.user(ctx, id)
	if err != nil {
		return eligibility{}, err
	}
	if barred := whyBarred(user, self); barred != "" {
		p.warn(fmt.Sprintf("Slack user %s is in an approver role but %s, so their votes do not count", id, barred))
		return eligibility{barred: barred, bot: user != nil && user.IsBot}, nil
	}
	return eligibility{name: cmp.Or(user.RealName, user.Profile.RealName, user.Name)}, nil
}

// user returns nil for someone whom the app cannot see.
func (p *people) user(ctx context.Context, id string) (*slackgo.User, error) {
	return p.users.get(ctx, id, freshFor, func() (user *slackgo.User, err error) {
		err = p.api.call(ctx, "users.info", func() (err error) {
			if user, err = p.api.GetUserInfoContext(ctx, id); err == nil && user.ID == "" {
				return errIncomplete
			}
			return err
		})
		if code := codeOf(err); code == "user_not_found" || code == "user_not_visible" {
			return nil, nil
		}
		return user, err
	})
}

func whyBarred(user *slackgo.User, self *slackgo.AuthTestResponse) string {
	switch {
	case user == nil:
		return "is not known in this workspace"
	case user.Deleted:
		return "is deactivated"
	case user.IsBot || user.ID == "USLACKBOT":
		return "is a bot"
	case user.IsRestricted || user.IsUltraRestricted:
		return "is a guest"
	}
	// People from another company in a shared channel are not flagged as strangers.
	otherTeam := user.TeamID != "" && self.TeamID != "" && user.TeamID != self.TeamID
	sameCompany := self.EnterpriseID != "" && user.Enterprise.EnterpriseID == self.EnterpriseID
	if user.IsStranger || (otherTeam && !sameCompany) {
		return "is from outside this workspace"
	}
	return ""
}

type cache[T any] struct{ entries sync.Map }

type cacheEntry[T any] struct {
	lock  *semaphore.Weighted
	value T
	err   error
	until time.Time
}

func (m *cache[T]) get(ctx context.Context, key string, keep time.Duration, fetch func() (T, error)) (value T, err error) {
	stored, _ := m.entries.LoadOrStore(key, &cacheEntry[T]{lock: semaphore.NewWeighted(1)})
	entry := stored.(*cacheEntry[T])
	asked := time.Now()
	if err := entry.lock.Acquire(ctx, 1); err != nil {
		return value, err
	}
	defer entry.lock.Release(1)
	if asked.Before(entry.until) {
		return entry.value, entry.err
	}
	value, err = fetch()
	if err != nil {
		// Those who waited for this look-up share its failure, and the next one tries again.
		keep = 0
	}
	if ctx.Err() == nil {
		entry.value, entry.err, entry.until = value, err, time.Now().Add(keep)
	}
	return value, err
}
