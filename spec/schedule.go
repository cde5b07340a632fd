package spec

// A Schedule says when preflight serve runs the suite, and how.
type Schedule struct {
	Name   string
	Source Source
}

func decodeSchedule(b *block) {
	b.suite.Schedules = append(b.suite.Schedules, &Schedule{Name: b.name(), Source: b.source()})
}
