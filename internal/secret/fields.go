package secret

import (
	"reflect"
	"slices"
)

// identifiers are the fields by which a verdict, a resume or a later run finds
// something. They hold names and paths, which a dummy secret such as "test_key"
// may be a part of. A test's id and its line to paste are masked as they are made.
var identifiers = []string{
	"ID", "Suite", "Name", "Tests", "Only", "Suspects", "Plain", "Repro", "Command", "Secrets", "Digest", "Plan", "Commit",
	"Dir", "Root", "File", "Log", "LauncherLog", "UUID", "GPUs", "Tool", "ToolName", "Tools",
	"Kind", "Kernel", "SkipKernels", "Signature", "SuppressedBy", "Baseline", "Fault", "PrintedFault", "Action",
	"Template", "Fingerprint", "Kernels", "Grid", "Block", "Sizes", "Sanitize",
}

// Masked returns v with the secrets masked in all its text but for identifiers. A
// string with a type of its own, such as a status, is no text. What v points to is
// not changed.
func Masked[T any](s *Set, v T) T {
	if len(s.known()) == 0 {
		return v
	}
	if masked, changed := s.maskValue(reflect.ValueOf(v)); changed {
		return masked.Interface().(T)
	}
	return v
}

// maskValue copies only those parts of v that hold a secret.
func (s *Set) maskValue(v reflect.Value) (masked reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && s.In(v.String()) {
			return reflect.ValueOf(s.Mask(v.String())), true
		}
	case reflect.Pointer:
		if target, changed := s.maskValue(v.Elem()); changed {
			masked = reflect.New(target.Type())
			masked.Elem().Set(target)
		}
	case reflect.Slice:
		for i := range v.Len() {
			if item, changed := s.maskValue(v.Index(i)); changed {
				if !masked.IsValid() {
					masked = reflect.AppendSlice(reflect.Zero(v.Type()), v)
				}
				masked.Index(i).Set(item)
			}
		}
	case reflect.Map:
		masked = s.maskMap(v)
	case reflect.Struct:
		masked = s.maskStruct(v)
	}
	return masked, masked.IsValid()
}

func (s *Set) maskMap(v reflect.Value) (masked reflect.Value) {
	for key, item := range v.Seq2() {
		if item, changed := s.maskValue(item); changed {
			if !masked.IsValid() {
				masked = reflect.MakeMap(v.Type())
				for key, item := range v.Seq2() {
					masked.SetMapIndex(key, item)
				}
			}
			masked.SetMapIndex(key, item)
		}
	}
	return masked
}

func (s *Set) maskStruct(v reflect.Value) (masked reflect.Value) {
	for i := range v.NumField() {
		if !v.Field(i).CanInterface() {
			continue
		}
		if field, changed := s.maskValue(v.Field(i)); changed && !isIdentifier(v.Type().Field(i)) {
			if !masked.IsValid() {
				masked = reflect.New(v.Type()).Elem()
				masked.Set(v)
			}
			masked.Field(i).Set(field)
		}
	}
	return masked
}

func isIdentifier(f reflect.StructField) bool {
	isText := f.Type == reflect.TypeFor[string]() || f.Type == reflect.TypeFor[[]string]()
	return isText && slices.Contains(identifiers, f.Name)
}
