package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"sqoop/internal/env"
)

var errRole = errors.New("assuming an AWS role is not supported; " +
	"give the role's temporary keys, or a credential_process in ~/.aws/credentials")

// credentials looks in Hadoop's properties, then in the environment, then in ~/.aws, and last asks for the machine's role.
func (p properties) credentials() (*credentials.Credentials, error) {
	provider := p.get("aws.credentials.provider")
	if strings.Contains(provider, "AssumedRole") {
		return nil, errRole
	}
	for _, prefix := range []string{"fs.s3a.bucket." + p.bucket + ".", "fs.s3a."} {
		keys, err := p.keysAt(prefix)
		if keys != nil || err != nil {
			return keys, err
		}
	}
	if strings.HasSuffix(provider, "AnonymousAWSCredentialsProvider") {
		return credentials.NewStaticV4("", "", ""), nil
	}
	return awsCredentials(p.env)
}

// keysAt returns nil if the properties with a prefix hold no keys.
func (p properties) keysAt(prefix string) (*credentials.Credentials, error) {
	values := map[string]string{}
	for _, name := range []string{"access.key", "secret.key", "session.token"} {
		value, err := p.secret(prefix + name)
		if err != nil {
			return nil, err
		}
		values[name] = strings.TrimSpace(value)
	}
	id := values["access.key"]
	secret := values["secret.key"]
	switch {
	case id == "" && secret == "":
		return nil, nil
	case id == "" || secret == "":
		return nil, fmt.Errorf("only one of %saccess.key and %[1]ssecret.key is set", prefix)
	}
	return credentials.NewStaticV4(id, secret, values["session.token"]), nil
}

// awsCredentials finds them where Amazon's own tools do.
func awsCredentials(environ env.Env) (*credentials.Credentials, error) {
	profile := chosenProfile(environ)
	if environ.Get("AWS_ACCESS_KEY_ID") == "" && profile.setting("role_arn") != "" {
		return nil, errRole
	}
	sources := []credentials.Provider{variableKeys{env: environ}}
	if provider := profile.provider(); provider != nil {
		sources = append(sources, provider)
	}
	if provider := machineRole(environ); provider != nil {
		sources = append(sources, provider)
	}
	chain := credentials.NewChainCredentials(sources)
	found, err := chain.GetWithContext(nil)
	if err != nil || found.AccessKeyID == "" {
		return nil, errors.New("there are no credentials for S3; set fs.s3a.access.key and fs.s3a.secret.key, " +
			"or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	return chain, nil
}

// variableKeys provides the keys in an environment. The library's own provider reads only the process's.
type variableKeys struct{ env env.Env }

func (v variableKeys) Retrieve() (credentials.Value, error) {
	keys := credentials.Value{
		AccessKeyID:     cmp.Or(v.env.Get("AWS_ACCESS_KEY_ID"), v.env.Get("AWS_ACCESS_KEY")),
		SecretAccessKey: cmp.Or(v.env.Get("AWS_SECRET_ACCESS_KEY"), v.env.Get("AWS_SECRET_KEY")),
		SessionToken:    v.env.Get("AWS_SESSION_TOKEN"),
		SignerType:      credentials.SignatureV4,
	}
	if keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		keys.SignerType = credentials.SignatureAnonymous
	}
	return keys, nil
}

func (v variableKeys) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return v.Retrieve()
}

func (variableKeys) IsExpired() bool { return false }

// machineRole provides the keys of a container's or an instance's role. It returns nil if there is none to ask for.
// Where the process has one of these variables too, the library prefers that. It also reads a container's authorization token
// by itself, and must not be given one, which it would take for the name of a file.
func machineRole(environ env.Env) credentials.Provider {
	role := &credentials.IAM{
		Client: &http.Client{Timeout: 5 * time.Second},
		Region: environ.Get("AWS_REGION"),
	}
	role.Container.CredentialsRelativeURI = environ.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
	role.Container.CredentialsFullURI = environ.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	role.EKSIdentity.TokenFile = environ.Get("AWS_WEB_IDENTITY_TOKEN_FILE")
	role.EKSIdentity.RoleARN = environ.Get("AWS_ROLE_ARN")
	role.EKSIdentity.RoleSessionName = environ.Get("AWS_ROLE_SESSION_NAME")

	hasOwnRole := cmp.Or(role.EKSIdentity.TokenFile, role.Container.CredentialsRelativeURI, role.Container.CredentialsFullURI) != ""
	if !hasOwnRole && strings.EqualFold(environ.Get("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil
	}
	return role
}
