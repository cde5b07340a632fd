package condition

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

const trial = `{
	"id": 1234567890123456789, "ids": [1234567890123456790, 1234567890123456789, 5], "third": 0.3333333333333333,
	"sheet": [{"paid": "1000", "limit": "90", "frozen": "true"}, {"paid": "200"}],
	"output": {"status": "failed", "none": null, "items": [{"n": 1}], "inner": {"a": 1}}, "json": {"a": 1}, "result": {"a": 1},
	"stdout": "{\"status\": \"failed\"}",
	"calls": [
		{"tool": "pay", "args": {"amount": 10.10, "result": {}}, "result": {"id": 1}},
		{"tool": "pay", "args": {"amount": 20.20}, "result": {"id": 2}}
	],
	"orders": [{"id": 1, "lines": [1, 2]}, {"id": 2, "lines": [3, 40], "result": {}}]
}`

func trialEnv(t *testing.T) Env {
	t.Helper()
	var env map[string]any
	if err := jsonvalue.Unmarshal([]byte(trial), &env); err != nil {
		t.Fatal(err)
	}
	return env
}

func TestValues(t *testing.T) {
	env := trialEnv(t)
	for text, want := range map[string]string{
		`[id == 1234567890123456789, id == 1234567890123456788, id != ids[0], id < ids[0], -id > -ids[0]]`:   `[true,false,true,true,true]`,
		`[id in ids, id + 2 in ids, 1e21 == 1000000000000000000000, 1e400 > 1e399, 0x7fffffffffffffff]`:      `[true,false,true,true,9223372036854775807]`,
		`[id + 1, id % 1000, id * 100 / 10, 2 ** 70, 9007199254740992 + 1]`:                                  `[1234567890123456790,789,12345678901234567890,1180591620717411303424,9007199254740993]`,
		`[sum(ids), min(ids[:2]), max(id, ids), median(ids), mean(ids[:2])]`:                                 `[2469135780246913584,1234567890123456789,1234567890123456790,1234567890123456789,1234567890123456789.5]`,
		`uniq([{a: [1]}, {a: [1.0]}, {a: ["1"]}, [], {}, nil, [0], [-0.0], nil])`:                            `[{"a":[1]},{"a":["1"]},[],{},null,[0]]`,
		`[sort(ids), sortBy(ids, -#)[0], sort(ids, 'desc')[2], len(uniq(concat(ids, [id, 5.0])))]`:           `[[5,1234567890123456789,1234567890123456790],1234567890123456790,5,3]`,
		`[string(id), string(1500000.0), toJSON(id), int(string(id)), fromJSON(string(id)), float(id)]`:      `["1234567890123456789","1500000","1234567890123456789",1234567890123456789,1234567890123456789,1234567890123456789]`,
		`[type(id), abs(-id), round(id + 0.5), floor(-1.5), ceil(-1.5), round(-2.5), int(-1.9)]`:             `["float",1234567890123456789,1234567890123456790,-2,-1,-3,-1]`,
		`{12345678901234567890123: 'é', n: 12345678901234567890123}`:                                         `{"12345678901234567890123":"é","n":12345678901234567890123}`,
		`[10.10 + 20.20 == 30.30, sum(calls, .args.amount), 0.3 - 0.1, 19.99 * 3, 0.3 / 0.1, 1.1 ** 2]`:      `[true,30.3,0.2,59.97,3,1.21]`,
		`[round(1.005 * 100) / 100, 0.3 % 0.1, 100 / 3 * 3, third == 1 / 3, 4 ** 0.5, 2 ** -1, sum([])]`:     `[1.01,0,100,true,2,0.5,0]`,
		`[1 < 2 < 3, 'a' + 'b', 'a' < 'b', '2024-01-02' < '2024-02-01', 'x' == nil, ids == 'a', id == true]`: `[true,"ab",true,true,false,false,false]`,
		`[1 in ['a', 1], {a: '1', b: 1} == {a: 1, b: 2}, float(sheet[0].paid) > float(sheet[0].limit)]`:      `[true,false,true]`,
		`[sort(['20', '10']), date('2024-01-02') - date('2024-01-01') > duration('1h')]`:                     `[["10","20"],true]`,
		`groupBy([3, 1, 3.0], #)`: `{"1":[1],"3":[3,3]}`,
		`let g = groupBy(orders, .id); [g[1][0].id, len(g[7]), 2 in g, keys(g), get(g, 7)]`:     `[1,0,true,[1,2],null]`,
		`[fromPairs([['a', 1]]), fromPairs([[id, 1]]), fromPairs([['a', 1]]) == json]`:          `[{"a":1},{"1234567890123456789":1},true]`,
		`[output?.gone, output.gone ?? output.lost ?? 1, output.gone?.a, output.none]`:          `[null,1,null,null]`,
		`[output.gone == nil, nil != output.inner.b, output.lost in [nil], 'x' in output]`:      `[true,false,true,false]`,
		`[output.gone != 'x' && output.gone != nil, output?.gone?.a.b?.[0], output.items[0].n]`: `[false,null,1]`,
		`[fromJSON(stdout)?.gone, fromJSON('{}').gone]`:                                         `[null,null]`,
		`let e = output.error; e == nil`:                                                        `true`,
		`[calls[0].args.tip, calls[0].args.result.x, orders[1].result.x]`:                       `[null,null,null]`,
	} {
		if got, err := mustCompile(t, text).Value(env); err != nil || Show(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, Show(got), err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	env := trialEnv(t)
	for text, want := range map[string]string{
		`sheet[0].paid == 1000`:              `the text "1000" with the number 1000; convert one side`,
		`sheet[0].frozen != true`:            `the text "true" with the boolean true`,
		`sheet[0].paid in [1, 1000]`:         `the text "1000" with the number 1`,
		`sheet[0].paid > 5`:                  `the text "1000" with the number 5`,
		`map(sheet, .paid) == [1000, 200]`:   `the text "1000" with the number 1000`,
		`id == '1234567890123456789'`:        `the number 1234567890123456789 with the text`,
		`id in output`:                       `which are text`,
		`'1' in groupBy(orders, .id)`:        `the text "1" with the number 1`,
		`sheet[0].paid <= sheet[0].limit`:    `read as numbers`,
		`sortBy(sheet, .paid)`:               `read as numbers`,
		`max(map(sheet, .paid))`:             `max needs numbers`,
		`sum(sheet, .paid)`:                  `applies + to the number 0 and the text "1000"`,
		`len(id)`:                            `for its digits`,
		`id[0]`:                              `for its digits`,
		`id[:2]`:                             `for its digits`,
		`id + 'x'`:                           `applies +`,
		`id contains '1'`:                    `number`,
		`id / 0`:                             `divides by 0`,
		`1e99999 + 1`:                        `limited to numbers of`,
		`9 ** 999999`:                        `limited to numbers of`,
		`groupBy([1, '1'], #)`:               `two of its keys`,
		`output.stauts != 'failed'`:          `output.stauts is absent: there is no field "stauts". Did you mean "status"?`,
		`output.inner.b != 1`:                `output.inner.b is absent`,
		`output?.inner.b != 1`:               `is absent`,
		`output['x' + 'y'] != 1`:             `is absent`,
		`get(output, 'x') != 1`:              `is absent`,
		`fromJSON(trim(stdout)).stauts != 1`: `Did you mean "status"?`,
		`json.b != 1`:                        `json.b is absent`,
		`result.b != 1`:                      `result.b is absent`,
		`none(output.items, .m == 1)`:        `.m is absent`,
		`let o = output; o.x != 1`:           `o.x is absent`,
		`last(calls).result.di != 1`:         `is absent`,
		`none(map(calls, .result), .x == 1)`: `.x is absent`,
		`all(calls, .args.tip > 1)`:          `calls[0].args.tip has no value`,
	} {
		if got, err := mustCompile(t, text).Value(env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %s, %v\nwant %s", text, Show(got), err, want)
		}
	}
}

func TestExplainShowsTheItemThatDecided(t *testing.T) {
	env := trialEnv(t)
	const second = `{orders[1] {"id":2,"lines":[3,40],"result":{}}}`
	for text, want := range map[string]string{
		`all(orders, .id < 2)`:                           second + ` {orders[1].id 2}`,
		`true && !any(orders, .id == 2)`:                 second + ` {orders[1].id 2}`,
		`let n = 2; none(orders, .id == n)`:              second + ` {orders[1].id 2} {n 2}`,
		`all(orders, all(.lines, # < 9))`:                second + ` {orders[1].lines[1] 40}`,
		`all(map(orders, .id < 2), #)`:                   `{map(orders, .id < 2)[1] false} ` + second + ` {orders[1].id 2}`,
		`count(orders, .id > 1) == 0`:                    `{count(orders, .id > 1) 1} ` + second + ` {orders[1].id 2}`,
		`one(ids, # > 5)`:                                `{ids[0] 1234567890123456790} {ids[1] 1234567890123456789}`,
		`all(ids, # > 0) && all(orders[0].lines, # < 2)`: `{orders[0].lines[1] 2} {all(ids, # > 0) true}`,
		`let l = 1..5; all(l, # > 4)`:                    `{l[0] 1} {l[1] 2} {l[2] 3} {the number of such items in l 4}`,
	} {
		if got := fmt.Sprint(mustCompile(t, text).Explain(env, strings.Clone)); got != "["+want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", text, got, want)
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 11))
	number := func() (string, *big.Rat) {
		text := fmt.Sprint(1 + random.IntN(9))
		for range random.IntN(30) {
			text += fmt.Sprint(random.IntN(10))
		}
		text = []string{"", "-"}[random.IntN(2)] + text + []string{"", fmt.Sprintf(".%02d", random.IntN(100))}[random.IntN(2)]
		r, _ := new(big.Rat).SetString(text)
		return text, r
	}
	for range 500 {
		a, x := number()
		b, y := number()
		want := []any{x.Cmp(y) < 0, true, false}
		for _, r := range []*big.Rat{new(big.Rat).Add(x, y), new(big.Rat).Sub(x, y), new(big.Rat).Mul(x, y)} {
			want = append(want, jsonvalue.Number(r.FloatString(4)))
		}
		got, err := mustCompile(t, fmt.Sprintf("[a < %s, a == %s, a + 0.01 <= a, a + %[1]s, a - %[1]s, a * %[1]s]", b, a)).Value(Env{"a": jsonvalue.Number(a)})
		if encoded, _ := json.Marshal(want); err != nil || Show(got) != string(encoded) {
			t.Fatalf("%s and %s: got %s, %v, want %s", a, b, Show(got), err, encoded)
		}
	}
}
