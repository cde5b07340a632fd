package anonymize

import (
	"regexp"
	"strings"
	"unicode"
)

// words gives cardNumber, Card-Number and card_number one spelling, the last.
func words(name string) string {
	const longestName = 100
	if len(name) > longestName {
		return ""
	}
	var out strings.Builder
	var last rune
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(last) {
			out.WriteByte('_')
		}
		last = c
		if !isAlphanumeric(c) {
			c = '_'
		}
		out.WriteRune(unicode.ToLower(c))
	}
	return strings.Trim(out.String(), "_")
}

func endsIn(alternatives string) func() *regexp.Regexp {
	return lazyRegexp(`(^|_)(` + alternatives + `)$`)
}

const (
	people = `person|people|customer|user|client|patient|passenger|travell?er|guest|employee|member|contact|owner|holder|cardholder|` +
		`recipient|sender|buyer|payer|payee|beneficiary|author|driver|applicant|attendee|student|profile|assignee|requester|billing|shipping`
	things = `product|item|sku|plan|hotel|room|flight|airline|company|merchant|store|shop|brand|category|file|tool|repo|project|event|book|service`
	number = `(_?(number|num|no))?`
)

// fieldKinds is tried in order.
var fieldKinds = []struct {
	name func() *regexp.Regexp
	kind kind
}{
	{endsIn(`(page|next|continuation|sync|idempotency|cursor)_?token`), ordinary},
	{endsIn(`(pass(word|wd|phrase|code)|secret)s?(_?(value|hash|string|confirmation|\d))?|pwd|pass_?key|(db|user|smtp)_pass|[a-z]*token|cookies?|authorization|auth|credentials?|` +
		`signature|jwt|bearer|sessionid|access_?key_?id|pin(_code)?|cvv2?|cvc|otp|security_code|` +
		`(api|access|secret|private|signing|license|client|auth|subscription|encryption|master|account|app)_?keys?`), credential},
	{endsIn(`(card|creditcard|cc|pan)s?` + number), card},
	{endsIn(`iban|(bank_account|routing)` + number + `|account_?(number|num|no)`), bankAccount},
	{endsIn(`(ssn|sin|nino|tin|cpf|dni|bsn|aadhaar|social_security|national_insurance|passport|drivers?_?licen[sc]e|(national|tax|personal|government)_?id)` + number), nationalID},
	{endsIn(`(phone|telephone|tel|mobile|fax|msisdn)s?` + number), phone},
	{endsIn(`dob|birth_?(date|day)|date_of_birth`), birthDate},
	{endsIn(`(first|last|middle|given|family|full|maiden|legal|sur|fore|` + people + `)_?names?|name_on_card|card_?holder|account_holder`), personName},
	{endsIn(`(e_?mail|ip|ipv[46]|mac|wallet|contract|server|host|remote|web)_?address(es)?`), ""},
	{endsIn(`(address(es)?|addr|street)(_?line)?s?_?\d?|street_name|ship_to`), street},
	{endsIn(`zip(_?code)?|post(al)?_?code`), postcode},
	{endsIn(`ids?|uuid|sku|ref|reference|amount|total|price|balance|quantity|count|timestamp|at|(order|tracking|invoice|serial)` + number + `|(` + things + `)(_?name|_title)?`), ordinary},
}

func kindOfName(name string) kind {
	for _, f := range fieldKinds {
		if f.name().MatchString(name) {
			return f.kind
		}
	}
	return ""
}

var (
	aboutPerson = endsIn(`(` + people + `)s?(_(details|info|data))?`)
	aboutThing  = endsIn(`(` + things + `)s?(_(details|info|data))?`)
	roleField   = lazyRegexp(`^(customer|buyer|recipient|passenger|guest|owner)(_name)?$`)
	thingField  = endsIn(`sku|price|quantity|qty|stock|isbn|brand`)
	// genericField says nothing that the field around it does not.
	genericField = lazyRegexp(`^(number|num|no|values?|data|results?|text|formatted|raw|primary|home|work|first|last|given|family|middle|full)$`)
	addressLine  = lazyRegexp(`^(line|lines|line_?\d|apartment|unit)$`)
	townField    = endsIn(`city|town|locality`)
	notSecret    = endsIn(`type|kind|status|scopes?|provider|region|url|host|port|method|name|id|at|in|expires|expiry`)
	personShape  = lazyRegexp(`^\p{Lu}[\pL'’.-]*( \pL[\pL'’.-]*){0,2} \p{Lu}[\pL'’.-]+$`)
)

// A field is where a value stands.
type field struct {
	about string // the name of the nearest field that says what it holds
	kind  kind
	// mayBeName says that the value's own look decides.
	mayBeName bool
}

func (f field) kindOf(value any) kind {
	if text, ok := value.(string); ok && f.mayBeName && personShape().MatchString(text) {
		if first, _, _ := strings.Cut(text, " "); givenNames[first] || aboutPerson().MatchString(f.about) {
			return personName
		}
	}
	return f.kind
}

// An object is what the fields of a JSON object, taken together, say about it.
type object struct {
	at                     field
	person, thing, address bool
	label                  string // of a pair such as {"name": "Authorization", "value": …}
}

func describe(at field, fields map[string]any) object {
	o := object{at: at, address: at.kind == street, thing: aboutThing().MatchString(at.about), person: at.kind == card || at.kind == street}
	namesPerson := false
	for name, value := range fields {
		name = words(name)
		k := kindOfName(name)
		o.address = o.address || k == street || k == postcode
		o.person = o.person || k != "" && k != ordinary && k != credential || strings.Contains(name, "email")
		o.thing = o.thing || thingField().MatchString(name)
		_, isText := value.(string)
		namesPerson = namesPerson || isText && roleField().MatchString(name)
	}
	// Beside a customer's name, a plain name is that of something else.
	o.person = o.person && !namesPerson
	if aboutPerson().MatchString(at.about) {
		o.person, o.thing = true, false
	}
	for _, name := range []string{"name", "key", "Name", "Key"} {
		if label, ok := fields[name].(string); ok && (fields["value"] != nil || fields["Value"] != nil) {
			o.label = words(label)
		}
	}
	return o
}

func (o object) field(name string) field {
	name = words(name)
	f := field{about: name, kind: kindOfName(name)}
	switch isName := name == "name" || name == "display_name"; {
	case o.label != "" && name == "value":
		f = field{about: o.label, kind: kindOfName(o.label)}
	case o.label != "" && isName:
	case genericField().MatchString(name):
		f = o.at
	case o.at.kind == credential && !notSecret().MatchString(name):
		f.kind = credential
	case o.at.kind == nationalID && name == "id":
		f.kind = nationalID
	case o.address && addressLine().MatchString(name):
		f.kind = street
	case o.address && townField().MatchString(name):
		f.kind = town
	case o.thing && (isName || name == "title" || name == "description" && aboutThing().MatchString(o.at.about)):
		f.kind = ordinary
	case o.person && isName:
		f.kind = personName
	case f.kind == "":
		f.mayBeName = isName || aboutPerson().MatchString(name) && name != "shipping" && name != "billing"
	}
	return f
}

var placeholder = lazyRegexp(`(?i)^(\W*|null|none|nil|true|false|n/a|unknown|\[redacted.*\])$`)

// fits reports whether a field's value can be what its name says: a card is not "visa", nor a street "10.0.0.1".
func fits(k kind, text string) bool {
	if k == "" || k == ordinary || !strings.ContainsFunc(text, isAlphanumeric) || isASCII(text) && placeholder().MatchString(text) {
		return false
	}
	digits := len(keepOnly(text, isDigit))
	others := len(keepOnly(text, unicode.IsLetter))
	switch k {
	case card:
		return digits >= 12 && digits <= 19 && others == 0
	case phone:
		return digits >= 6 && others <= 3
	case bankAccount, nationalID:
		return digits >= 4 && others <= 12 && !strings.Contains(text, "_")
	case postcode, birthDate:
		return digits > 0 && len(text) <= 30
	case personName, town:
		return others > 0 && digits == 0 && !strings.Contains(text, "@")
	case street:
		return others > 0 && (strings.Contains(text, " ") || !isASCII(text)) && !strings.Contains(text, "@")
	}
	return true
}
