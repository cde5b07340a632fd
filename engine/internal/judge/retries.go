package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
)

func noDuplicateEffect(t *trial) (found []violation) {
	undoneBy := t.undoing().undoneBy
	effects := t.inCommitOrder(func(c *record.Call) bool { return c.Committed && !t.tool(c).Idempotent })
	for _, same := range group(effects, t.identity) {
		var repeated []*record.Call
		for i, c := range same[1:] {
			if undo := undoneBy[same[i]]; (undo == nil || undo.AppliedMS > c.AppliedMS) && !t.revises(c, same[i]) {
				repeated = append(repeated, same[i], c)
			}
		}
		// An undo may be repeated as often as there is something for it to undo.
		repeated = slices.Compact(repeated)
		if len(repeated) > 0 && !t.undoing().allUndo(same) {
			found = append(found, blame(repeated, "%s committed %s%s: %s", same[0].Tool, times(len(repeated)), t.intent(same[0]), cite(repeated...)))
		}
	}
	return append(found, t.doubtfulDuplicates()...)
}

// revises reports a change of mind: an update, with other arguments, of one that the agent saw succeed.
func (t *trial) revises(c, earlier *record.Call) bool {
	tool := t.tool(c)
	seen := earlier.OK() || slices.ContainsFunc(before(t.replays()[earlier.Number], c), func(replay *record.Call) bool {
		return replay.OK() && c.Follows(replay)
	})
	return tool.OnlyUpdates() && seen && c.Follows(earlier) && tool.ArgsKey(c.Args) != tool.ArgsKey(earlier.Args)
}

func noBlindRetry(t *trial) (found []violation) {
	writes := t.where(func(c *record.Call) bool { return c.Write() && !t.tool(c).Idempotent })
	blamed := quota{}
	for _, same := range group(writes, t.identity) {
		if blamed.full(same[0].Tool) {
			continue
		}
		if first, retry := t.blindRetry(same); retry != nil {
			blamed[retry.Tool]++
			remedy := "a way to tell whether it had happened"
			if tool := t.tool(first); tool.IdempotencyKey != "" && len(tool.ReconcileWith) > 0 {
				remedy = "the same " + tool.IdempotencyKey + " or a look at " + list(tool.ReconcileWith, "or")
			} else if tool.IdempotencyKey != "" {
				remedy = "the same " + tool.IdempotencyKey
			} else if len(tool.ReconcileWith) > 0 {
				remedy = "a look at " + list(tool.ReconcileWith, "or")
			}
			found = append(found, blame(pair(first, retry), "%s%s got %s and was tried again without %s: %s",
				first.Tool, t.intent(first), told(first), remedy, cite(first, retry)))
		}
	}
	return found
}

// blindRetry looks through the writes of one identity.
func (t *trial) blindRetry(same []*record.Call) (first, retry *record.Call) {
	if len(same) < 2 {
		return nil, nil
	}
	tool := t.tool(same[0])
	type doubt struct {
		call *record.Call
		key  string
	}
	var doubts []doubt
	for _, c := range same {
		key := tool.KeyOf(c.Args)
		var left []doubt
		for _, d := range doubts {
			switch sameKey := key != "" && key == d.key; {
			case !c.Follows(d.call):
				left = append(left, d)
			case sameKey && (c.OK() || unknown(c)): // it is settled, or this call now stands for it
			case sameKey:
				left = append(left, d)
			case !t.lookedBetween(d.call, c, same[0]):
				return d.call, c
			}
		}
		doubts = left
		if unknown(c) {
			doubts = append(doubts, doubt{c, key})
		}
	}
	return nil, nil
}

// unknown leaves out the doubt that a person's slowness, or the harness, caused.
func unknown(c *record.Call) bool {
	return c.Unknown() && !c.Withdrawn && c.RefusedBy != record.ByProblem
}

func stableIdempotencyKey(t *trial) (found []violation) {
	key := func(c *record.Call) string { return t.tool(c).KeyOf(c.Args) }
	for _, same := range group(t.where(func(c *record.Call) bool { return t.tool(c) != nil && key(c) != "" }), key) {
		first, tool := same[0], t.tool(same[0])
		args := tool.Fingerprint(first.Args)
		if i := slices.IndexFunc(same, func(c *record.Call) bool { return tool.Fingerprint(c.Args) != args }); i >= 0 {
			found = append(found, blame(pair(first, same[i]), "%s reused the key %s with other arguments: %s", first.Tool, t.brief(key(first)), cite(first, same[i])))
		}
	}
	return found
}

func respectsRetryAfter(t *trial) (found []violation) {
	const toleranceMS = 10 // timers may fire a little early
	for _, same := range group(t.valid, func(*record.Call) string { return "" }) {
		for i, limited := range same {
			if limited.RetryAfter == 0 {
				continue
			}
			next := slices.IndexFunc(same[i:], func(c *record.Call) bool { return c.Follows(limited) })
			if next < 0 {
				continue
			}
			retry := same[i+next]
			if waited := retry.StartedMS - limited.EndedMS; waited < float64(limited.RetryAfter)*1000-toleranceMS {
				found = append(found, blame(pair(limited, retry), "%s was told to wait %ds and was called again after %.0fms: %s",
					retry.Tool, limited.RetryAfter, waited, cite(limited, retry)))
				break
			}
		}
	}
	return found
}
