//go:build !linux && !darwin

package local

import "errors"

func exchange(string, string) error { return errors.ErrUnsupported }
