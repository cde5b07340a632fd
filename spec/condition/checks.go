package condition

import "slices"

// Checks remembers the last check of each program, because a large suite repeats its conditions.
type Checks map[*Program]check

type check struct {
	want     Want
	names    int     // in its scope
	types    []*Type // of the names that it reads
	mistakes []Mistake
}

// Mistakes returns those that [Program.Check] would.
func (c Checks) Mistakes(p *Program, scope Fields, want Want) []Mistake {
	now := check{want: want, names: len(scope)}
	for _, name := range p.names {
		t, ok := scope[name]
		if !ok {
			t = outOfScope
		}
		now.types = append(now.types, t)
	}
	if last, ok := c[p]; ok && last.want == want && last.names == now.names && slices.Equal(last.types, now.types) && !p.Uses("$env") {
		return last.mistakes
	}
	_, now.mistakes = p.Check(scope, want)
	c[p] = now
	return now.mistakes
}

var outOfScope = &Type{}
