package importer

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// noValue is what Sqoop prints as the last value of an empty table, and so what scripts hand back.
const noValue = "null"

// mark is a last value. It is a stored format.
type mark struct {
	// Shown is in Sqoop's form, with a time on the session's clock.
	Shown string `json:"shown"`
	// Exact is set if a run reached the value. It means the same in any time zone.
	Exact string `json:"exact,omitempty"`
}

// isBeginning reports whether the mark is known to bound nothing.
func (m mark) isBeginning() bool { return m.Shown == "" || strings.EqualFold(m.Shown, noValue) }

func (m mark) describe() string {
	if m.isBeginning() {
		return "the beginning"
	}
	return m.Shown
}

// bound is a value of the check column: a moment if that is stamped, and else its text.
type bound struct {
	text   string
	moment record.DateTime
	// isAmbiguous is set for an instant near a change of the session's clock.
	isAmbiguous bool
}

// clockChange is more than any zone's clock is set back by.
const clockChange = 2 * time.Hour

var (
	// typedDate matches the ways in which people write a date that MySQL would read.
	typedDate = regexp.MustCompile(`^(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?:(\d\d)(\d\d)(\d\d)$)?(.*)$`)
	zeroDate  = regexp.MustCompile(`^0[-0 :.]*$`)
)

// parseBound returns nil for a value that bounds nothing. It lets no text reach the server unquoted.
func (b *bounder) parseBound(ctx context.Context, given string) (*bound, error) {
	text := strings.TrimSpace(strings.Trim(strings.TrimSpace(given), `'"‘’“”`))
	if text == "" || strings.EqualFold(text, noValue) || b.isStamped() && zeroDate.MatchString(text) {
		return nil, nil
	}
	parsed := &bound{text: text}
	t := b.check.column.Type
	if !b.isStamped() {
		if _, isTime := record.ParseTime([]byte(text)); !db.IsBareNumber(t, text) && (t != record.Time || !isTime) {
			return nil, fmt.Errorf("the last value %q does not fit the %s column %s", given, t, b.CheckColumn)
		}
		return parsed, nil
	}
	if m := typedDate.FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%s-%02s-%02s%s", m[1], m[2]+m[4], m[3]+m[5], m[9])
		if m[6] != "" {
			text += " " + strings.Join(m[6:9], ":")
		}
	}
	var ok bool
	if parsed.moment, ok = record.ParseDateTime([]byte(text)); !ok {
		return nil, fmt.Errorf("the last value %q is not a time, which the check column %s holds; write it like '2024-02-29 23:59:59'", given, b.CheckColumn)
	}
	switch m := &parsed.moment; {
	case m.Zoned && !b.checkSQL.IsInstant:
		return nil, fmt.Errorf("the last value %q has an offset, and the check column %s has no time zone; leave the offset out", given, b.CheckColumn)
	case !m.Zoned && b.checkSQL.IsInstant:
		return parsed, b.placeOnSessionClock(ctx, m)
	}
	return parsed, nil
}

// placeOnSessionClock gives a wall time its offset. Of an hour that the clock showed twice it takes the first, which loses no row.
func (b *bounder) placeOnSessionClock(ctx context.Context, m *record.DateTime) error {
	const day = 24 * time.Hour
	wall := m.In(time.UTC)
	for _, near := range []time.Duration{-day, day} {
		guess, err := b.conn.Offsets(ctx, wall.Add(near))
		if err != nil {
			return err
		}
		actual, err := b.conn.Offsets(ctx, wall.Add(-guess[0]))
		m.Zoned = true
		m.Offset = int(guess[0].Seconds())
		if err != nil || actual[0] == guess[0] {
			return err
		}
	}
	return nil
}

// localise puts instants on the session's clock.
func (b *bounder) localise(ctx context.Context, bounds ...*bound) error {
	for _, bound := range bounds {
		if !bound.moment.Zoned {
			continue
		}
		t := bound.moment.In(time.UTC)
		var offsets [3]time.Duration
		for i, near := range []time.Duration{0, -clockChange, clockChange} {
			zones, err := b.conn.Offsets(ctx, t.Add(near))
			if err != nil {
				return err
			}
			offsets[i] = zones[0]
		}
		bound.moment = record.DateTimeOf(t.In(time.FixedZone("", int(offsets[0].Seconds()))))
		bound.isAmbiguous = offsets[1] > offsets[2]
	}
	return nil
}

// show prints a bound as Sqoop does, unless that would be ambiguous.
func (b *bounder) show(bound *bound) string {
	switch {
	case !b.isStamped(), bound.isAmbiguous:
		return b.exact(bound)
	case b.check.column.Type == record.Date && b.Incremental == IncrementalAppend:
		return string(bound.moment.Append(nil, record.Date))
	default:
		return string(bound.moment.AppendJava(nil))
	}
}

func (b *bounder) exact(bound *bound) string {
	switch {
	case !b.isStamped():
		return bound.text
	case bound.moment.Zoned:
		return string(bound.moment.Append(nil, record.Instant))
	default:
		return string(bound.moment.Append(nil, record.Timestamp))
	}
}
