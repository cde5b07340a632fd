package fakeslack

import (
	"cmp"
	"net/url"
	"slices"
)

// A User is someone whom the workspace knows.
type User struct {
	ID, Email               string
	Team                    string // empty for this workspace
	Bot, Guest, Deactivated bool
}

// A Group is a user group.
type Group struct {
	ID, Handle string
	Users      []string
}

// AddGroup adds a user group.
func (s *Server) AddGroup(group Group) { s.locked(func() { s.groups = append(s.groups, group) }) }

func (u User) answer() object {
	return object{"user": object{
		"id": u.ID, "team_id": cmp.Or(u.Team, Team), "name": "name of " + u.ID,
		"is_bot": u.Bot, "is_restricted": u.Guest, "deleted": u.Deactivated,
	}}
}

func (s *Server) authTest(url.Values) object {
	return object{"team_id": Team, "user_id": Bot, "bot_id": "B0BOT"}
}

func (s *Server) userInfo(form url.Values) object {
	if user, ok := s.users[form.Get("user")]; ok {
		return user.answer()
	}
	return refuse("user_not_found")
}

func (s *Server) lookupByEmail(form url.Values) object {
	for _, user := range s.users {
		if user.Email != "" && user.Email == form.Get("email") {
			return user.answer()
		}
	}
	return refuse("users_not_found")
}

func (s *Server) listGroups(url.Values) object {
	groups := []object{}
	for _, group := range s.groups {
		groups = append(groups, object{"id": group.ID, "handle": group.Handle})
	}
	return object{"usergroups": groups}
}

func (s *Server) listGroupUsers(form url.Values) object {
	for _, group := range s.groups {
		if group.ID == form.Get("usergroup") {
			return object{"users": group.Users}
		}
	}
	return refuse("no_such_subteam")
}

// mentioned returns the users whom markup names by id, or through a group's id.
func (s *Server) mentioned(live []string) (users []string) {
	for id := range s.users {
		if slices.Contains(live, "<@"+id+">") {
			users = append(users, id)
		}
	}
	for _, group := range s.groups {
		if slices.Contains(live, "<!subteam^"+group.ID+">") {
			users = append(users, group.Users...)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}
