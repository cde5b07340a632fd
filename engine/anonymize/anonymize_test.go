package anonymize

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

func replace(t testing.TB, document string) (before, after any, summary string) {
	t.Helper()
	if err := jsonvalue.Unmarshal([]byte(document), &before); err != nil {
		t.Fatal(err)
	}
	r := New()
	r.Learn("", before)
	after = r.Value("", before)
	return before, after, r.Summary()
}

func TestSensitiveValuesGo(t *testing.T) {
	for document, gone := range map[string]string{
		`"postgres://app:fakepw12345@db.test:5432/x, redis://:abc@db"`:                        "fakepw12345|abc",
		`"https://a.test/?page=2&access_token=fake%2Btoken1&X-Amz-Signature=f00dfeed"`:        "token1|f00dfeed",
		`"https://a.test/?to=jo%40shop.test&next=%2Fa%3Fpassword%3Dfakepw1"`:                  "shop.test|fakepw1",
		`{"body": "{\"in\": \"{\\\"password\\\": \\\"pw\\\", \\\"cvv\\\": 737}\"}"}`:          `pw\|737`,
		`"failed: {'auth': {'api_key': 'fake one'}, 'last_name': 'Okafor'} cvv=737"`:          "fake one|Okafor|737",
		`"Authorization: Bearer fakeToken123\nCookie: a=b1; sid=fake2"`:                       "fakeToken123|fake2",
		`[{"name": "X-Api-Key", "value": "fakekey"}, {"credentials": {"a": ["fake2"]}}]`:      "fakekey|fake2",
		`["it was xfakeKey12345x", {"accessKey": "fakeKey12345"}]`:                            "fakeKey12345",
		`["use 4000-1111 2222-3333", {"card": {"number": 4000111122223333}}]`:                 "2222",
		`{"payment": 4242424242424242, "note": "or 5555555555554444"}`:                        "4242|5555",
		`"My SSN is 000-12-3456, my passport number X1234567, phone +1 (202) 555-0142"`:       "3456|1234567|0142",
		`["ask ZORA QUILL or Quill", {"name": "Zora Quill", "email": "z@q.test"}]`:            "ZORA|Zora|Quill|q.test",
		`["请联系王小明谢谢", {"customer": {"name": "王小明", "dob": "1984-03-09"}}]`:                    "王小明|1984",
		`"Send Jane Roe's parcel to 12 Fake Street. My name is Zora Quill"`:                   "Jane|Roe|Fake|Zora",
		`{"address": {"line1": "Rua Falsa 3", "city": "Smallville", "zip": 12345}}`:           "Falsa|Smallville|12345",
		`{"owners": {"ann@shop.test": 1}, "note": "IBAN DE89 3704 0044 0532 0130 00 please"}`: "ann@|3704",
	} {
		_, after, summary := replace(t, document)
		for value := range strings.SplitSeq(gone, "|") {
			if strings.Contains(encode(after)+summary, value) {
				t.Errorf("%s is in %s (%s)", value, encode(after), summary)
			}
		}
	}
}

func TestOrdinaryValuesStay(t *testing.T) {
	for _, document := range []string{
		`{"order_id": 4242424242424242, "note": "order 4242424242424242", "id": 1234567890123456789, "amount": 10.1, "ts": 1700000000000000}`,
		`{"items": [{"name": "Jane Eyre", "price": 5}], "product": {"name": "Blue Widget"}, "name": "Red Kettle", "note": "one Jane Eyre"}`,
		`{"id": "ord_4111111111111111", "note": "see ord_4111111111111111", "items": [{"description": "2 Port Hard Drive"}]}`,
		`{"max_tokens": 100, "next_page_token": "abc123def", "token_type": "bearer", "idempotency_key": "k-12345678", "has_password": true}`,
		`{"card": "visa", "ip_address": "10.0.0.1", "address": "db:5432", "city": null, "shipping": "Next Day", "date": "2024-03-01"}`,
		`["invalid token: expired", "https://a.test/orders?id=7&sort=name", "{ \"b\": 1.50, \"a\": 2 }", "a basic subscription", "pkg@1.2.3"]`,
	} {
		if before, after, summary := replace(t, document); !reflect.DeepEqual(before, after) || summary != "" {
			t.Errorf("%s became %s (%s)", document, encode(after), summary)
		}
	}
}

func TestAValueHasOneStandInOfItsOwnType(t *testing.T) {
	_, after, summary := replace(t, `["Rose says she will pay 123 with 4000 1111 2222 3333", {"card": 4000111122223333, "cvv": 123, "amount": 123,
		"first_name": "Rose", "full_name": "Rose Will", "product": "Rose Gold Watch"}, {"card": "4000111122224444"}]`)
	want := `["Name3 says she will pay 123 with 4000 0000 0000 0010",{"amount":123,"card":4000000000000010,"cvv":801,` +
		`"first_name":"Name3","full_name":"Name3 Name4","product":"Rose Gold Watch"},{"card":"4000000000000028"}]`
	if encode(after) != want || summary != "2 card numbers, 1 credential, 2 names" {
		t.Errorf("got %s (%s)", encode(after), summary)
	}
}

func BenchmarkCustomers(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var rows []string
		for i := range n {
			rows = append(rows, fmt.Sprintf(`{"email": "u%d@shop.test", "token": "fake-token-%[1]d", "note": "write to u%[1]d@shop.test about order %[1]d"}`, i))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				replace(b, "["+strings.Join(rows, ",")+"]")
			}
		})
	}
}
