package history

import "iter"

// Rename lets tests inherit what is known under their former ids. It takes pairs
// of a present id and a former one.
func (h *History) Rename(ids iter.Seq2[string, string]) {
	for present, former := range ids {
		if _, known := h.Tests[present]; !known {
			if t, ok := h.Tests[former]; ok {
				h.Tests[present] = t
			}
		}
		if h.Failed[former] {
			h.Failed[present] = true
		}
	}
}
