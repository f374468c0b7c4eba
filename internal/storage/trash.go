package storage

import (
	"path"
	"strconv"
	"time"
)

// MoveToTrash moves a file or a directory below trash, under the path by which its users knew it.
// As in Hadoop, a name that is taken there gets the time in milliseconds added.
func MoveToTrash(fsys FS, from, trash, knownAs string) error {
	wanted := path.Join(trash, knownAs)
	if err := fsys.MkdirAll(path.Dir(wanted)); err != nil {
		return err
	}
	to := wanted
	for {
		isTaken, err := Exists(fsys, to)
		if err != nil {
			return err
		}
		if !isTaken {
			return fsys.Rename(from, to)
		}
		to = wanted + strconv.FormatInt(time.Now().UnixMilli(), 10)
	}
}
