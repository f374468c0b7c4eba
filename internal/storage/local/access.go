package local

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"sqoop/internal/storage"
)

// Linux keeps POSIX ACLs in these attributes. Elsewhere no file has them.
const aclAttribute, defaultACLAttribute = "system.posix_acl_access", "system.posix_acl_default"

func (FS) Access(name string) (storage.Access, error) {
	info, err := os.Stat(name)
	if err != nil {
		return storage.Access{}, explain(err)
	}
	sys := info.Sys().(*syscall.Stat_t)
	return storage.Access{
		Mode:       info.Mode() & storage.AccessBits,
		Owner:      strconv.FormatUint(uint64(sys.Uid), 10),
		Group:      strconv.FormatUint(uint64(sys.Gid), 10),
		ACL:        attribute(name, aclAttribute),
		DefaultACL: attribute(name, defaultACLAttribute),
	}, nil
}

// SetAccess changes the owner last, since only the owner may change the rest.
func (f FS) SetAccess(name string, access storage.Access) error {
	const unchanged = -1
	current, err := f.Access(name)
	if err != nil || current == access {
		return err
	}
	owner, ownerErr := strconv.Atoi(access.Owner)
	group, groupErr := strconv.Atoi(access.Group)
	if err := cmp.Or(ownerErr, groupErr); err != nil {
		return err
	}
	if current.Group != access.Group {
		groupErr = os.Chown(name, unchanged, group)
	}
	aclErr := cmp.Or(
		replaceAttribute(name, aclAttribute, current.ACL, access.ACL),
		replaceAttribute(name, defaultACLAttribute, current.DefaultACL, access.DefaultACL))
	modeErr := os.Chmod(name, access.Mode)
	if current.Owner != access.Owner {
		ownerErr = os.Chown(name, owner, unchanged)
	}
	return cmp.Or(modeErr, aclErr, groupErr, ownerErr)
}

// attribute returns "" if the file, or its file system, has none.
func attribute(name, key string) string {
	const largestAttribute = 64 << 10
	value := make([]byte, largestAttribute)
	size, err := unix.Getxattr(name, key, value)
	if err != nil {
		return ""
	}
	return string(value[:size])
}

func replaceAttribute(name, key, current, wanted string) (err error) {
	switch wanted {
	case current:
	case "":
		err = unix.Removexattr(name, key)
	default:
		err = unix.Setxattr(name, key, []byte(wanted), 0)
	}
	if err != nil {
		return fmt.Errorf("set the ACL of %s: %w", name, err)
	}
	return nil
}
