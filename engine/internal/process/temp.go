package process

import (
	"math/rand/v2"
	"strconv"
)

// An owner is a random id that marks one Preflight process's temporary files and children.
type owner uint64

const ownerBits = 48

var self = owner(rand.Uint64N(1 << ownerBits))

func (o owner) String() string { return strconv.FormatUint(uint64(o), 36) }

func (o owner) prefix() string { return "preflight-" + o.String() + "-" }

// tempPrefix begins the name of each of this process's temporary folders, which the watchdog looks after from then on.
func tempPrefix() string {
	watch()
	return self.prefix()
}
