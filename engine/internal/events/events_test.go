package events

import (
	"testing"
	"time"

	"github.com/preflight/preflight/spec"
)

func TestAPanicInDeliveryGoesToTheTrial(t *testing.T) {
	broken := func() string { panic("broken") }
	for name, provoke := range map[string]func(*Feed){
		"a webhook": func(f *Feed) { f.send(&event{}, 0, nil) },
		"a delay":   func(f *Feed) { f.after(time.Millisecond, func() { broken() }) },
	} {
		causes := make(chan any, 1)
		f := Open(Config{Scenario: &spec.Scenario{}, Webhook: broken, Broke: func(cause any) { causes <- cause }})
		f.mu.Lock()
		provoke(f)
		f.mu.Unlock()
		if cause := <-causes; cause != "broken" {
			t.Errorf("%s: told of %v", name, cause)
		}
		f.Close() // which would hang on a lock that was left held
	}
}
