package observer

import (
	"regexp"
	"strings"
)

// A Verb is what a word says that a call does.
type Verb int

// The verbs. NoVerb is any other word.
const (
	NoVerb Verb = iota
	Reads
	Sets    // a repeat changes nothing more
	Removes // nor does a repeat of this, but it cannot be undone
	Adds
	Sends // neither a repeat is harmless, nor can it be undone
)

var verbs = map[string]Verb{}

func init() {
	for verb, words := range map[Verb]string{
		Reads:   "get list ls search find read fetch lookup describe show view query scan select count check status info history logs top diff inspect ps version whoami head retrieve",
		Sets:    "set put update patch edit apply scale enable disable label annotate upsert save write mark close assign rename sync login stop start",
		Removes: "delete remove rm rmi drop destroy wipe erase purge prune terminate kill cancel revoke uninstall truncate drain",
		Adds:    "create add insert book reserve open append upload copy cp move mv install register schedule import",
		Sends:   "send post publish notify pay refund charge transfer push merge deploy release restart rollout run exec execute invoke trigger submit api",
	} {
		for word := range strings.FieldsSeq(words) {
			verbs[word] = verb
		}
	}
}

var word = regexp.MustCompile(`[A-Z]?[a-z][a-z0-9]*|[A-Z0-9]+`)

// Words splits a name such as chat.postMessage or describe-instances, in lower case.
func Words(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
}

// VerbOf returns the first verb in a name. Two joined verbs, as in get_or_create, are a read only if both are.
func VerbOf(name string) (first Verb) {
	words := Words(name)
	for i, word := range words {
		joined := i > 0 && (words[i-1] == "or" || words[i-1] == "and")
		if verb := verbs[word]; first == NoVerb || first == Reads && joined && verb != NoVerb {
			first = verb
		}
	}
	return first
}
