package hadoopconf_test

import (
	"slices"
	"testing"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
)

// The rules are those of Hadoop's Configuration class.
func TestSubstitution(t *testing.T) {
	environ := env.Env{"SET=value", "EMPTY="}
	for value, want := range map[string]string{
		"${a}/${a}":            "1/1",
		"${chain}":             "1",
		"${key.${a}}":          "nested",
		"${user.name}":         "system",
		"${fs.default.name}":   "hdfs://prod",
		"${unknown} $a ${a b}": "${unknown} $a ${a b}",
		"${env.SET}":           "value",
		"${env.UNSET}":         "${env.UNSET}",
		"${env.SET:-other}":    "value",
		"${env.EMPTY:-other}":  "other",
		"${env.EMPTY-other}":   "",
		"${env.UNSET-a-b}":     "a-b",
		"${tested}":            "${tested}",
	} {
		loader := hadoopconf.NewLoader()
		loader.Set("a", "1")
		loader.Set("chain", "${a}")
		loader.Set("key.1", "nested")
		loader.Set("user.name", "property")
		loader.Set("fs.defaultFS", "hdfs://prod")
		loader.Set("tested", value)
		got := loader.Resolve(environ.Lookup, map[string]string{"user.name": "system"})["tested"]
		if got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestSizesHaveBinarySuffixes(t *testing.T) {
	const refused = -1
	for value, want := range map[string]int64{
		"": 7, "0": 0, "512": 512, "1k": 1024, "2G": 2 << 30, "1t": 1 << 40, "1p": 1 << 50,
		"-1": refused, "1.5m": refused, "1mb": refused, "m": refused, "8192p": refused,
	} {
		got, err := hadoopconf.Conf{"key": value}.Size("key", 7)
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q: got %d, %v; want %d", value, got, err, want)
		}
	}
}

func TestBooleans(t *testing.T) {
	for value, want := range map[string]bool{"": true, "TRUE\n": true, "False": false} {
		got, err := hadoopconf.Conf{"key": value}.Bool("key", true)
		if got != want || err != nil {
			t.Errorf("%q: got %v, %v", value, got, err)
		}
	}
	if _, err := (hadoopconf.Conf{"key": "yes"}).Bool("key", true); err == nil {
		t.Error("yes was taken for a boolean")
	}
}

func TestLists(t *testing.T) {
	for value, want := range map[string][]string{"": nil, "a": {"a"}, "a ,\n b,": {"a", "b"}} {
		got := hadoopconf.Conf{"key": value}.List("key")
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", value, got)
		}
	}
}

func TestStallTimeouts(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"":     2 * time.Minute,
		"0":    0,
		"1500": 1500 * time.Millisecond,
		"1p":   100 * 365 * 24 * time.Hour,
	} {
		got, err := hadoopconf.Conf{"sqoop.stall.timeout.ms": value}.StallTimeout()
		if got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", value, got, err, want)
		}
	}
}

// A mapper's own options replace those for all children, and of two definitions a JVM takes the last.
func TestTheMappersZone(t *testing.T) {
	for _, c := range []struct{ mapper, child, want string }{
		{want: "UTC"},
		{child: "-Duser.timezone=Asia/Tokyo", want: "Asia/Tokyo"},
		{mapper: "-Xmx1g", child: "-Duser.timezone=Asia/Tokyo", want: "UTC"},
		{mapper: `-Duser.timezone=Asia/Tokyo -Duser.timezone="Europe/Paris" -Xmx1g`, want: "Europe/Paris"},
	} {
		got, err := hadoopconf.Conf{"mapreduce.map.java.opts": c.mapper, "mapred.child.java.opts": c.child}.MapperZone(time.UTC)
		if err != nil || got.String() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
