package result

import "slices"

// Set is a few names, in sorted order. It is never changed in place, so copies
// may share it. The zero Set is empty.
type Set[T ~string] []T

// SetOf returns the set of the names.
func SetOf[T ~string](names ...T) Set[T] { return Set[T](nil).With(names...) }

// Has reports whether any of the names is in the set.
func (s Set[T]) Has(names ...T) bool {
	return slices.ContainsFunc(names, func(name T) bool { return slices.Contains(s, name) })
}

// With returns the set with the names added.
func (s Set[T]) With(names ...T) Set[T] {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s, names))))
}

// Without returns the set with the names taken out.
func (s Set[T]) Without(names ...T) (rest Set[T]) {
	for _, name := range s {
		if !slices.Contains(names, name) {
			rest = append(rest, name)
		}
	}
	return rest
}

// Put adds the name if it holds, and otherwise takes it out.
func (s *Set[T]) Put(name T, holds bool) {
	if holds {
		*s = s.With(name)
	} else {
		*s = s.Without(name)
	}
}
