package hive

import (
	"testing"

	"sqoop/internal/testenv"
)

func TestTableNames(t *testing.T) {
	for _, c := range []struct {
		config       Config
		source, want string
	}{
		{source: "Orders", want: "default.orders"},
		{source: "public.orders", want: "default.orders"},
		{config: Config{Database: "Shop"}, source: "orders", want: "shop.orders"},
		{config: Config{Table: "shop.sales"}, source: "orders", want: "shop.sales"},
		{config: Config{Table: "`Shop`.`Sales`"}, want: "shop.sales"},
		{config: Config{Database: "SHOP", Table: "shop.sales"}, want: "shop.sales"},
		{config: Config{ServerURL: "jdbc:hive2://localhost:10000/shop"}, source: "orders", want: "shop.orders"},
		{config: Config{ServerURL: "jdbc:hive2://localhost:10000/shop", Database: "lake"}, source: "orders", want: "lake.orders"},
	} {
		testenv.Must(t, c.config.Validate(c.source))
		if got := c.config.TableFor(c.source); got != c.want {
			t.Errorf("%+v for %q: got %s, want %s", c.config, c.source, got, c.want)
		}
	}
}

func TestMistakesThatShowWithoutAServer(t *testing.T) {
	for want, config := range map[string]Config{
		"--query needs --hive-table":       {},
		"more partition values":            {Table: "t", PartitionValues: []string{"1"}},
		"needs --hive-partition-value":     {Table: "t", PartitionKeys: []string{"day"}},
		"Missing must be":                  {Table: "t", Missing: "sometimes"},
		"gives a the type text":            {Table: "t", Types: map[string]string{"a": "text"}},
		"name the database once":           {Table: "shop.t", Database: "lake"},
		"a.b.c can't name a Hive table":    {Table: "a.b.c"},
		"shop. can't name a Hive table":    {Table: "shop."},
		"${env:X} can't name a Hive table": {Table: "${env:X}"},
		"jdbc:hive2":                       {Table: "t", ServerURL: "localhost:10000"},
	} {
		t.Run(want, func(t *testing.T) { testenv.WantError(t, config.Validate(""), want) })
	}
}

func TestHCatalogNeedsNoValueForAKey(t *testing.T) {
	testenv.Must(t, Config{Table: "t", ByName: true, PartitionKeys: []string{"day"}}.Validate(""))
}
