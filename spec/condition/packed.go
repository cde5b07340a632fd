package condition

import (
	"slices"
	"time"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A large trial's results are [jsonvalue.Packed]. Each is unpacked only where an expression reads it, and let go afterwards.

type unpacked struct {
	packed jsonvalue.Packed
	value  any
}

// unpack remembers the latest few values, since a loop may read the same result for each item of another.
func (c *clock) unpack(value any) any {
	const remembered = 3
	packed, is := value.(jsonvalue.Packed)
	if !is {
		return value
	}
	if i := slices.IndexFunc(c.recent, func(u unpacked) bool { return u.packed == packed }); i >= 0 {
		found := c.recent[i]
		c.recent = append(slices.Delete(c.recent, i, i+1), found)
		return found.value
	}
	if len(c.recent) == remembered {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	began := time.Now()
	value = jsonvalue.Unpack(packed)
	c.recent = append(c.recent, unpacked{packed, value})
	// One pass over a trial's results is not held against the limit on looping.
	c.unpackedBytes += len(packed)
	if c.unpackedBytes <= 2*maxValueSize {
		c.started = c.started.Add(time.Since(began))
	}
	return value
}
