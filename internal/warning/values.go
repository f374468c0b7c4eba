package warning

// Warnings that count the values which a format can't keep.
var (
	LostDigits      = loss("lost-digits", "A number has more digits than a floating-point type keeps")
	LostFraction    = loss("lost-fraction", "A time lost a fraction of a second")
	WideBoolean     = loss("wide-boolean", "A `TINYINT(1)` held neither 0 nor 1, and became true")
	SkippedTime     = loss("skipped-time", "A time falls where the local clock skipped, and reads back later")
	RepeatedHour    = loss("repeated-hour", "A time falls in an hour that the local clock showed twice")
	UnknownCalendar = loss("unknown-calendar", "A file does not say how it counts the times before 1900, which may have moved")
	HugeRow         = loss("huge-row", "A row is too large for our own `verify`, `merge` and `export` to read")
	BareDelimiter   = loss("bare-delimiter", "A value holds a delimiter, a quote or a line break that a reader will misread")
	LooksNull       = loss("looks-null", "A value has the same text as NULL")
)
