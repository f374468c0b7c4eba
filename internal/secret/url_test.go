package secret_test

import (
	"testing"

	"sqoop/internal/secret"
)

func TestWithoutPassword(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:mysql://db:3306/shop?useSSL=false":                "jdbc:mysql://db:3306/shop?useSSL=false",
		"jdbc:mysql://db/shop?password=hush":                    "jdbc:mysql://db/shop",
		"jdbc:mysql://db/shop?user=etl&Password=a&hush&other=1": "jdbc:mysql://db/shop?user=etl&other=1",
		"jdbc:postgresql://etl:hush@db/shop":                    "jdbc:postgresql://etl@db/shop",
		"jdbc:sqlserver://db:1433;user=etl@corp":                "jdbc:sqlserver://db:1433;user=etl@corp",
	} {
		if got, hadPassword := secret.WithoutPassword(url); got != want || hadPassword != (url != want) {
			t.Errorf("%s: got %s, %v", url, got, hadPassword)
		}
	}
}

func TestHideSkipsAnEmptySecret(t *testing.T) {
	if got := secret.Hide("hush was refused", []string{"", "hush"}); got != secret.Stars+" was refused" {
		t.Errorf("got %q", got)
	}
}
