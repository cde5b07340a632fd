package slack

import (
	"cmp"
	"context"

	slackgo "github.com/slack-go/slack"

	"github.com/preflight/preflight/approvals"
)

// A Digest tells a channel how a run went. All of it is untrusted text.
type Digest struct {
	Title string
	// Facts are up to ten short lines, such as "Cost: 0.4200".
	Facts    []string
	Sections []approvals.Section
	// Gist follows the title in a notification.
	Gist   string
	Footer string
}

// A Message says where a digest was posted. Its TS is empty until then.
type Message struct {
	Channel string `json:"channel"`
	TS      string `json:"ts,omitempty"`
}

// A Notifier sends digests. It needs only SLACK_BOT_TOKEN, and listens for nothing.
type Notifier struct{ api *api }

// NewNotifier fails if the token is missing or Slack refuses it, but not if Slack is down.
func NewNotifier(ctx context.Context, getenv func(string) string) (*Notifier, error) {
	api, err := newAPI(getenv)
	if err != nil {
		return nil, err
	}
	if err := api.once(ctx, "auth.test", func() error { _, err := api.AuthTestContext(ctx); return err }); refused(err) {
		return nil, err
	}
	return &Notifier{api}, nil
}

// Send updates the earlier message, or posts a new one if there is none, and returns where it is.
// A post whose result is unknown is repeated: two digests are better than none.
func (n *Notifier) Send(ctx context.Context, at Message, digest Digest) (Message, error) {
	if at.TS != "" {
		err := n.api.call(ctx, "chat.update", func() error {
			_, _, _, err := n.api.UpdateMessageContext(ctx, at.Channel, at.TS, digest.content()...)
			return err
		})
		if !refused(err) {
			return at, err
		}
	}
	return n.post(ctx, at.Channel, digest.content())
}

// Announce repeats the title in the message's thread and channel, since an edit alerts nobody.
func (n *Notifier) Announce(ctx context.Context, at Message, digest Digest) error {
	brief := content(digest.notification(), []slackgo.Block{slackgo.NewSectionBlock(plain(digest.notification()), nil, nil)})
	_, err := n.post(ctx, at.Channel, append(brief, slackgo.MsgOptionTS(at.TS), slackgo.MsgOptionBroadcast()))
	return err
}

// Attach puts a file in the message's thread.
func (n *Notifier) Attach(ctx context.Context, at Message, file File) error {
	return n.api.upload(ctx, file, place{at.Channel, at.TS})
}

// Close lets go of idle connections.
func (n *Notifier) Close() { n.api.connections.CloseIdleConnections() }

func (n *Notifier) post(ctx context.Context, channel string, content []slackgo.MsgOption) (Message, error) {
	var at Message
	err := n.api.call(ctx, "chat.postMessage", func() (err error) {
		if at.Channel, at.TS, err = n.api.PostMessageContext(ctx, channel, content...); err == nil && at.TS == "" {
			return errIncomplete
		}
		return err
	})
	at.Channel = cmp.Or(at.Channel, channel)
	return at, err
}

func (d Digest) notification() string { return label(d.Title) + ". " + label(d.Gist) }

func (d Digest) content() []slackgo.MsgOption {
	blocks := []slackgo.Block{slackgo.NewHeaderBlock(plain(label(d.Title)))}
	var facts []*slackgo.TextBlockObject
	for _, fact := range d.Facts {
		facts = append(facts, plain(label(fact)))
	}
	if facts != nil {
		blocks = append(blocks, slackgo.NewSectionBlock(nil, facts, nil))
	}
	if len(d.Sections) > 0 {
		blocks = append(blocks, slackgo.NewRichTextBlock("", quoteSections(d.Sections)...))
	}
	return content(d.notification(), append(blocks, slackgo.NewContextBlock("", plain(label(d.Footer)))))
}
