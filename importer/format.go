package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/warning"
)

var formats = map[Format]format.Kind{FormatText: format.Text, FormatAvro: format.Avro, FormatParquet: format.Parquet, FormatSequence: format.Sequence}

// chooseFormat settles all of the format that does not depend on the columns, so that a mistake costs no connection.
func (r *run) chooseFormat() error {
	conf := hadoopconf.Conf(r.Properties)
	r.format = format.Spec{Kind: formats[r.Format], Zone: r.settings.zone, Text: r.textOptions(r.Text)}
	errs := [5]error{r.format.Text.Validate(), r.nameFormat()}
	r.format.Codec, errs[2] = r.chooseCodec(conf)
	r.format.RowGroupBytes, errs[3] = conf.Size("parquet.block.size", 0)
	r.rules, errs[4] = r.typeRules(conf)
	if r.Format != FormatText && r.Text.HiveDelimsReplacement != nil {
		r.log.Warnf(warning.NoEffect, "Hive's delimiters are replaced only in text, as in Sqoop. %s keeps each string as it is.", r.format.Kind)
	}
	return errors.Join(errs[:]...)
}

func (r *run) nameFormat() (err error) {
	r.format.Table = r.Table
	r.format.Class, err = field.ClassName(r.ClassName, r.PackageName, r.Table)
	return err
}

// chooseCodec prefers the flags to the properties, of which each format has its own.
func (r *run) chooseCodec(conf hadoopconf.Conf) (codec.Codec, error) {
	const prefix = "mapreduce.output.fileoutputformat.compress"
	byProperty, err := conf.Bool(prefix, false)
	if err != nil {
		return codec.None, err
	}
	name := r.Codec
	switch {
	case name != "":
	case r.Format == FormatParquet:
		name = conf.String("parquet.compression", "snappy")
	case !r.Compress && !byProperty:
		name = "none"
	case r.Format == FormatAvro:
		name = conf.String("avro.output.codec", "deflate")
	case r.Compress:
		name = "gzip"
	default:
		name = conf.String(prefix+".codec", "deflate")
	}
	asked, err := codec.Parse(name)
	if err != nil {
		return codec.None, err
	}
	return r.format.Kind.Codec(asked)
}

func (r *run) typeRules(conf hadoopconf.Conf) (field.Rules, error) {
	const prefix = "sqoop.avro.logical_types.decimal."
	inAvro, avroErr := conf.Bool(prefix+"enable", false)
	inParquet, parquetErr := conf.Bool("sqoop.parquet.logical_types.decimal.enable", false)
	precision, precisionErr := conf.Size(prefix+"default.precision", 0)
	scale, scaleErr := conf.Size(prefix+"default.scale", 0)
	rules := field.Rules{Exact: r.ExactTypes, DefaultPrecision: int(precision), DefaultScale: int(scale)}
	switch {
	case r.Format == FormatAvro && inAvro:
		rules.DecimalDigits = math.MaxInt // as in Sqoop: Avro itself has no limit
	case r.Format == FormatParquet && inParquet, r.ExactTypes:
		rules.DecimalDigits = field.WidestDecimal
	}
	if precision > 0 && scale > precision || precision > field.MaxScale {
		scaleErr = fmt.Errorf("%sdefault.precision must be between the default scale and %d", prefix, field.MaxScale)
	}
	return rules, errors.Join(avroErr, parquetErr, precisionErr, scaleErr)
}

func (r *run) textOptions(t Text) text.Options {
	null := "null"
	o := text.Options{
		Field:              cmp.Or(t.FieldsTerminatedBy, ","),
		Line:               cmp.Or(t.LinesTerminatedBy, "\n"),
		Quote:              t.EnclosedBy,
		Escape:             t.EscapedBy,
		QuoteAll:           t.EncloseAll,
		True:               "true",
		False:              "false",
		ScientificDecimals: r.settings.scientificDecimals,
		TimeFractions:      r.ExactTypes,
	}
	if form := r.direct; form != nil {
		o.Style = text.Dump
		o.True = form.True
		o.False = form.False
		null = form.Null
		if form.CSV {
			o.Style = text.CSV
		}
	}
	o.NullString = *cmp.Or(t.NullString, &null)
	o.NullNonString = *cmp.Or(t.NullNonString, &null)
	if t.HiveDelimsReplacement != nil {
		o.ReplaceHiveDelimiters = true
		o.HiveReplacement = *t.HiveDelimsReplacement
	}
	return o
}
