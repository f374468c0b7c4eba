package incremental

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/checkpoint"
	"sqoop/internal/db"
	"sqoop/internal/record"
)

// bound is a value of the check column: a time if the column holds times, and else its text.
type bound struct {
	text string
	time record.DateTime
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
	if text == "" || strings.EqualFold(text, checkpoint.NoValue) || b.isStamped() && zeroDate.MatchString(text) {
		return nil, nil
	}
	if b.isStamped() {
		return b.parseTimeBound(ctx, given, text)
	}
	columnType := b.rows.Check.Column.Type
	_, isTimeOfDay := record.ParseTime([]byte(text))
	if !db.IsBareNumber(columnType, text) && (columnType != record.Time || !isTimeOfDay) {
		return nil, fmt.Errorf("the last value %q does not fit the %s column %s", given, columnType, b.finder.checkColumn)
	}
	return &bound{text: text}, nil
}

func (b *bounder) parseTimeBound(ctx context.Context, given, text string) (*bound, error) {
	column := b.finder.checkColumn
	at, isTime := record.ParseDateTime([]byte(standardDate(text)))
	parsed := &bound{text: text, time: at}
	switch {
	case !isTime:
		return nil, fmt.Errorf("the last value %q is not a time, which the check column %s holds; "+
			"write it like '2024-02-29 23:59:59'", given, column)
	case at.Zoned && !b.checkSQL.IsInstant:
		return nil, fmt.Errorf("the last value %q has an offset, and the check column %s has no time zone; "+
			"leave the offset out", given, column)
	case !at.Zoned && b.checkSQL.IsInstant:
		return parsed, b.placeOnSessionClock(ctx, &parsed.time)
	default:
		return parsed, nil
	}
}

// standardDate rewrites a date such as 2024/2/29 or 20240229235959 with dashes and colons. It leaves any other text alone.
func standardDate(text string) string {
	match := typedDate.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	year := match[1]
	month := match[2] + match[4]
	day := match[3] + match[5]
	standard := fmt.Sprintf("%s-%02s-%02s%s", year, month, day, match[9])
	if match[6] != "" {
		standard += " " + strings.Join(match[6:9], ":")
	}
	return standard
}

// placeOnSessionClock gives a wall time its offset. Of an hour that the clock showed twice it takes the first, which loses no row.
func (b *bounder) placeOnSessionClock(ctx context.Context, m *record.DateTime) error {
	const day = 24 * time.Hour
	wall := m.In(time.UTC)
	for _, near := range []time.Duration{-day, day} {
		guess, err := b.watcher.Offsets(ctx, wall.Add(near))
		if err != nil {
			return err
		}
		actual, err := b.watcher.Offsets(ctx, wall.Add(-guess[0]))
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
		if !bound.time.Zoned {
			continue
		}
		t := bound.time.In(time.UTC)
		var offsets [3]time.Duration
		for i, near := range []time.Duration{0, -clockChange, clockChange} {
			zones, err := b.watcher.Offsets(ctx, t.Add(near))
			if err != nil {
				return err
			}
			offsets[i] = zones[0]
		}
		bound.time = record.DateTimeOf(t.In(time.FixedZone("", int(offsets[0].Seconds()))))
		bound.isAmbiguous = offsets[1] > offsets[2]
	}
	return nil
}

// show prints a bound as Sqoop does, unless that would be ambiguous.
func (b *bounder) show(bound *bound) string {
	switch {
	case !b.isStamped(), bound.isAmbiguous:
		return b.exact(bound)
	case b.rows.Check.Column.Type == record.Date && b.finder.mode == Append:
		return string(bound.time.Append(nil, record.Date))
	default:
		return string(bound.time.AppendJava(nil))
	}
}

func (b *bounder) exact(bound *bound) string {
	switch {
	case !b.isStamped():
		return bound.text
	case bound.time.Zoned:
		return string(bound.time.Append(nil, record.Instant))
	default:
		return string(bound.time.Append(nil, record.Timestamp))
	}
}
