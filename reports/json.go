package reports

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/preflight/preflight/engine/record"
)

// Write puts report.json in the folder. The scenarios, which come last, go one at a time, to keep a large run small in memory.
func Write(folder *record.Folder, s *Summary) error {
	rest := *s
	rest.Scenarios = []Scenario{}
	head, err := json.MarshalIndent(rest, "", "  ")
	if err != nil {
		return err
	}
	return folder.WriteFile(record.JSONReport, func(w io.Writer) error {
		text := bytes.NewBuffer(bytes.TrimSuffix(head, []byte("]\n}")))
		encoder := json.NewEncoder(text)
		encoder.SetIndent("    ", "  ")
		for i := range s.Scenarios {
			if i > 0 {
				text.WriteByte(',')
			}
			text.WriteString("\n    ")
			if err := encoder.Encode(&s.Scenarios[i]); err != nil {
				return err
			}
			text.Truncate(text.Len() - len("\n"))
			if _, err := text.WriteTo(w); err != nil {
				return err
			}
		}
		text.WriteString("\n  ]\n}\n")
		_, err := text.WriteTo(w)
		return err
	})
}
