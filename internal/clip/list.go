package clip

import (
	"fmt"
	"strings"
)

// List joins the first few items with commas, and says how many more there are.
func List(items []string, few int) string {
	if len(items) > few {
		items = append(items[:few:few], fmt.Sprintf("and %d more", len(items)-few))
	}
	return strings.Join(items, ", ")
}
