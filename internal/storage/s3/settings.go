package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
)

// properties are the fs.s3a.* ones, of which a bucket's own win.
type properties struct {
	conf           hadoopconf.Conf
	env            env.Env
	scheme, bucket string
	// secret also looks in the credential stores.
	secret func(key string) (string, error)
}

func (p properties) key(name string) string {
	if own := "fs.s3a.bucket." + p.bucket + "." + name; p.conf.String(own, "") != "" {
		return own
	}
	return "fs.s3a." + name
}

func (p properties) get(name string) string { return p.conf.String(p.key(name), "") }

// endpoint returns the server's URL. isSecure chooses the scheme where only a host is given.
func (p properties) endpoint(isSecure bool) string {
	endpoint := cmp.Or(
		p.get("endpoint"),
		p.env.Get("AWS_ENDPOINT_URL_S3"),
		p.env.Get("AWS_ENDPOINT_URL"),
		chosenProfile(p.env).setting("endpoint_url"),
		"s3.amazonaws.com",
	)
	switch {
	case strings.Contains(endpoint, "://"):
		return endpoint
	case isSecure:
		return "https://" + endpoint
	default:
		return "http://" + endpoint
	}
}

func (p properties) region() string {
	return cmp.Or(
		p.get("endpoint.region"),
		p.env.Get("AWS_REGION"),
		p.env.Get("AWS_DEFAULT_REGION"),
		chosenProfile(p.env).setting("region"),
	)
}

func (p properties) timeout() (time.Duration, error) {
	text := cmp.Or(p.get("connection.timeout"), "1m")
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, errors.New("fs.s3a.connection.timeout must be a number of milliseconds, or a time such as 60s")
	}
	return timeout, nil
}

func (p properties) newClient(timeout time.Duration) (*minio.Core, *http.Transport, error) {
	isSecure, secureErr := p.conf.Bool(p.key("connection.ssl.enabled"), true)
	byPath, pathErr := p.conf.Bool(p.key("path.style.access"), false)
	attempts, attemptsErr := p.conf.Size(p.key("attempts.maximum"), 10)
	keys, keysErr := p.credentials()
	if err := cmp.Or(secureErr, pathErr, attemptsErr, keysErr); err != nil {
		return nil, nil, err
	}
	address, err := url.Parse(p.endpoint(isSecure))
	if err != nil || strings.Trim(address.Path, "/") != "" || address.User != nil {
		return nil, nil, errors.New("fs.s3a.endpoint must be a host, or a URL with no path")
	}
	transport, err := minio.DefaultTransport(address.Scheme == "https")
	if err != nil {
		return nil, nil, err
	}
	transport.ResponseHeaderTimeout = timeout
	if host := p.get("proxy.host"); host != "" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: host + ":" + cmp.Or(p.get("proxy.port"), "80")})
	}
	options := &minio.Options{
		Creds:      keys,
		Secure:     address.Scheme == "https",
		Transport:  transport,
		MaxRetries: int(max(attempts, 1)),
		Region:     p.region(),
	}
	if byPath {
		options.BucketLookup = minio.BucketLookupPath
	}
	client, err := minio.NewCore(address.Host, options)
	return client, transport, err
}

// putOptions refuses an encryption that it can't give, since the files would otherwise be written without.
func (p properties) putOptions() (options minio.PutObjectOptions, err error) {
	options.StorageClass = strings.ToUpper(p.get("create.storage.class"))
	if acl := p.preferred(p.get("acl.default"), p.emrfs("canned.acl")); acl != "" {
		options.UserMetadata = map[string]string{"x-amz-acl": strings.ToLower(wordStart.ReplaceAllString(acl, "$1-$2"))}
	}
	method, keyID, err := p.encryption()
	if err != nil {
		return options, err
	}
	switch method {
	case "":
	case "AES256", "SSE-S3":
		options.ServerSideEncryption = encrypt.NewSSE()
	case "SSE-KMS":
		options.ServerSideEncryption, err = encrypt.NewSSEKMS(keyID, nil)
	default:
		err = fmt.Errorf("fs.s3a.encryption.algorithm is %s, which is not supported; use AES256 or SSE-KMS", method)
	}
	return options, err
}

// wordStart turns Hadoop's BucketOwnerFullControl into S3's bucket-owner-full-control.
var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
