package trial

import (
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/door/httpdoor"
	"github.com/preflight/preflight/engine/internal/door/mcpdoor"
	"github.com/preflight/preflight/engine/internal/door/restdoor"
)

// doors are offered each request in this order. The last takes all that is left below the trial's URL.
var doors = []door.Opener{
	mcpdoor.New,
	restdoor.New,
	httpdoor.New,
}
