package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"gopkg.in/ini.v1"

	"sqoop/internal/hadoop/hadoopconf"
)

// properties are the fs.s3a.* ones, of which a bucket's own win.
type properties struct {
	conf           hadoopconf.Conf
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

// profile returns a setting of ~/.aws/config.
func profile(name string) string {
	home, _ := os.UserHomeDir()
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		return ""
	}
	section := "default"
	if chosen := os.Getenv("AWS_PROFILE"); chosen != "" && chosen != section {
		section = "profile " + chosen
	}
	return file.Section(section).Key(name).String()
}

// ProfileAsVariables returns an environment that means, on another machine, what ~/.aws does here.
func ProfileAsVariables() map[string]string {
	variables := map[string]string{"AWS_ENDPOINT_URL": profile("endpoint_url"), "AWS_DEFAULT_REGION": profile("region")}
	if keys, err := (&credentials.FileAWSCredentials{}).RetrieveWithCredContext(nil); err == nil && os.Getenv("AWS_ACCESS_KEY_ID") == "" {
		variables["AWS_ACCESS_KEY_ID"], variables["AWS_SECRET_ACCESS_KEY"], variables["AWS_SESSION_TOKEN"] = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	}
	return variables
}

func (p properties) newClient(timeout time.Duration) (*minio.Core, *http.Transport, error) {
	isSecure, secureErr := p.conf.Bool(p.key("connection.ssl.enabled"), true)
	byPath, pathErr := p.conf.Bool(p.key("path.style.access"), false)
	attempts, attemptsErr := p.conf.Size(p.key("attempts.maximum"), 10)
	keys, keysErr := p.credentials()
	if err := cmp.Or(secureErr, pathErr, attemptsErr, keysErr); err != nil {
		return nil, nil, err
	}
	endpoint := cmp.Or(p.get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile("endpoint_url"), "s3.amazonaws.com")
	if !strings.Contains(endpoint, "://") {
		endpoint = map[bool]string{true: "https://", false: "http://"}[isSecure] + endpoint
	}
	address, err := url.Parse(endpoint)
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
		Region:     cmp.Or(p.get("endpoint.region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile("region")),
	}
	if byPath {
		options.BucketLookup = minio.BucketLookupPath
	}
	client, err := minio.NewCore(address.Host, options)
	return client, transport, err
}

var errRole = errors.New("assuming an AWS role is not supported; give the role's temporary keys, or a credential_process in ~/.aws/credentials")

func (p properties) credentials() (*credentials.Credentials, error) {
	provider := p.get("aws.credentials.provider")
	if strings.Contains(provider, "AssumedRole") {
		return nil, errRole
	}
	var keys [3]string
	for _, prefix := range []string{"fs.s3a.bucket." + p.bucket + ".", "fs.s3a."} {
		for i, name := range []string{"access.key", "secret.key", "session.token"} {
			secret, err := p.secret(prefix + name)
			keys[i] = strings.TrimSpace(secret)
			if err != nil {
				return nil, err
			}
		}
		if keys[0] != "" && keys[1] != "" {
			return credentials.NewStaticV4(keys[0], keys[1], keys[2]), nil
		} else if keys[0]+keys[1] != "" {
			return nil, fmt.Errorf("only one of %saccess.key and %[1]ssecret.key is set", prefix)
		}
	}
	if strings.HasSuffix(provider, "AnonymousAWSCredentialsProvider") {
		return credentials.NewStaticV4("", "", ""), nil
	}
	if os.Getenv("AWS_ACCESS_KEY_ID") == "" && profile("role_arn") != "" {
		return nil, errRole
	}
	sources := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	hasOwnRole := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if hasOwnRole || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Timeout: 5 * time.Second}})
	}
	chain := credentials.NewChainCredentials(sources)
	if found, err := chain.GetWithContext(nil); err != nil || found.AccessKeyID == "" {
		return nil, errors.New("there are no credentials for S3; set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	return chain, nil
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
