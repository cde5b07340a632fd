package run

import (
	"bufio"
	"io"
	"slices"
	"sync"
)

// A keyboard gives each line that the user types to whoever asked for lines last.
type keyboard struct {
	in    io.Reader
	start sync.Once

	mu     sync.Mutex
	takers []*func(line string)
}

// sendTo sends the lines to take, each with its newline, until giveBack is called.
func (k *keyboard) sendTo(take func(line string)) (giveBack func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.takers = append(k.takers, &take)
	k.start.Do(func() { go k.read() })
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.takers = slices.DeleteFunc(k.takers, func(other *func(string)) bool { return other == &take })
	}
}

func (k *keyboard) read() {
	for reader := bufio.NewReader(k.in); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return
		}
		k.mu.Lock()
		takers := slices.Clone(k.takers)
		k.mu.Unlock()
		if len(takers) > 0 {
			(*takers[len(takers)-1])(line)
		}
	}
}
