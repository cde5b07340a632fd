package docs_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"testing"
)

// follow returns the file or folder that a link leads to, or "" if it leaves the checkout for the web.
func follow(from, link string) (string, error) {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return "", err
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if _, err := fs.Stat(checkout, target); err != nil || address.Fragment == "" {
		return target, err
	}
	source, err := fs.ReadFile(checkout, target)
	if err != nil {
		return target, err
	}
	if anchors := parsePage(target, source).anchors; !slices.Contains(anchors, address.Fragment) {
		return target, fmt.Errorf("%s has only the headings %v", target, anchors)
	}
	return target, nil
}

func TestEveryLinkResolves(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range p.links {
			if _, err := follow(p.path, link); err != nil {
				t.Errorf("%s links to %s: %v", p.path, link, err)
			}
		}
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	for _, link := range []string{"nowhere.md", "checks.md#nowhere", "#nowhere", "../examples/nowhere", "../../README.md", "images#start"} {
		if _, err := follow("docs/start.md", link); err == nil {
			t.Errorf("%s resolves", link)
		}
	}
}

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	all := pages(t)
	var reached []string
	for _, link := range all[0].links {
		target, _ := follow(all[0].path, link)
		reached = append(reached, target, path.Join(target, "README.md"))
	}
	for _, p := range all[1:] {
		if !slices.Contains(reached, p.path) {
			t.Errorf("the README has no link to %s", p.path)
		}
	}
}

func TestEverySourcePathExists(t *testing.T) {
	source := regexp.MustCompile(`(?:^|\./)((?:cmd|spec|engine|approvals|reports)(?:/[\w.-]*\w)+)`)
	for _, p := range pages(t) {
		for _, span := range p.spans {
			if match := source.FindStringSubmatch(span); match != nil {
				if _, err := fs.Stat(checkout, match[1]); err != nil {
					t.Errorf("%s: %v", p.path, err)
				}
			}
		}
	}
}
