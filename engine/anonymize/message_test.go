package anonymize

import "testing"

func TestMessage(t *testing.T) {
	for _, test := range []struct{ question, text, want string }{
		{"", "My zip is 19122.", "My zip is 60001."},
		{"", "it is will rossi", "it is Name1 Name2"},
		{"", "I will pay 19122.50", "I will pay 19122.50"},
		{"Thanks. What is your PIN?", "4821", "8001"},
		{"What is your PIN?", "no", "no"},
		{"Your PIN, or the order number?", "4821", "4821"},
		{"How many?", "4821", "4821"},
	} {
		r := New()
		r.Learn("", map[string]any{"first_name": "Will", "last_name": "Rossi", "zip": "19122"})
		r.LearnMessage(test.question, test.text)
		if got := r.Message(test.text); got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}
