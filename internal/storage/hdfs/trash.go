package hdfs

// KeepsTrash reports whether the namenode has fs.trash.interval set, which overrides a client's own.
func (f *FS) KeepsTrash() (keeps bool, err error) {
	err = f.call("ask for the settings of", "/", nil, func(c *client) error {
		defaults, err := c.ServerDefaults()
		keeps = defaults.TrashInterval > 0
		return err
	})
	return keeps, err
}

// MkdirPrivate is MkdirAll for directories that only their owner may enter.
func (f *FS) MkdirPrivate(dir string) error {
	return f.call("mkdir", dir, nil, func(c *client) error { return c.MkdirAll(dir, 0o700) })
}
