package slack

import (
	"context"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"
)

// A File is uploaded to a message's thread.
type File struct{ Name, Content string }

// slowestUpload is in bytes a second: a quarter of a megabit.
const slowestUpload = 32_000

// UploadTimeout is how long one try at uploading so many bytes may take.
func UploadTimeout(size int) time.Duration {
	return requestTimeout + time.Duration(size)*(time.Second/slowestUpload)
}

// upload puts a file in a thread. An upload can be completed only once, so each try starts afresh.
func (a *api) upload(ctx context.Context, file File, at place) error {
	name, text := file.Name, file.Content
	return retry(ctx, func() error {
		var slot *slackgo.GetUploadURLExternalResponse
		if err := a.once(ctx, "files.getUploadURLExternal", func() (err error) {
			slot, err = a.GetUploadURLExternalContext(ctx, slackgo.GetUploadURLExternalParameters{FileName: name, FileSize: len(text)})
			return err
		}); err != nil {
			return err
		}
		if err := a.once(ctx, "file upload", func() error {
			ctx, cancel := context.WithTimeout(ctx, UploadTimeout(len(text)))
			defer cancel()
			return a.uploader.UploadToURL(ctx, slackgo.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: name, Reader: strings.NewReader(text)})
		}); err != nil {
			return err
		}
		return a.once(ctx, "files.completeUploadExternal", func() error {
			done, err := a.CompleteUploadExternalContext(ctx, slackgo.CompleteUploadExternalParameters{
				Files:   []slackgo.FileSummary{{ID: slot.FileID, Title: name}},
				Channel: at.Channel, ThreadTimestamp: at.Thread,
			})
			if err == nil && !done.Ok {
				return errIncomplete
			}
			return err
		})
	})
}
