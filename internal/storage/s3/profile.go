package s3

import (
	"cmp"
	"path/filepath"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"sqoop/internal/env"
)

// profile is the user's chosen section of ~/.aws/config and ~/.aws/credentials.
type profile struct {
	name            string
	configFile      string
	credentialsFile string
}

func chosenProfile(environ env.Env) profile {
	p := profile{
		name:            cmp.Or(environ.Get("AWS_PROFILE"), "default"),
		configFile:      environ.Get("AWS_CONFIG_FILE"),
		credentialsFile: environ.Get("AWS_SHARED_CREDENTIALS_FILE"),
	}
	if home := environ.Get("HOME"); home != "" {
		p.configFile = cmp.Or(p.configFile, filepath.Join(home, ".aws", "config"))
		p.credentialsFile = cmp.Or(p.credentialsFile, filepath.Join(home, ".aws", "credentials"))
	}
	return p
}

// setting returns one of the config file's, or "".
func (p profile) setting(name string) string {
	section := p.name
	if section != "default" {
		section = "profile " + section
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, p.configFile)
	if err != nil {
		return ""
	}
	return file.Section(section).Key(name).String()
}

// provider returns nil if the profile has no way to get keys.
// The library looks in the process's environment unless it is given one file, so we choose the section by its order:
// keys, then single sign-on, then a command, and for each of those the credentials file first.
func (p profile) provider() credentials.Provider {
	places := []*credentials.FileAWSCredentials{
		{Filename: p.credentialsFile, Profile: p.name},
		{Filename: p.configFile, Profile: "profile " + p.name},
	}
	if p.name == "default" {
		places = append(places, &credentials.FileAWSCredentials{Filename: p.configFile, Profile: p.name})
	}
	sections := make([]*ini.Section, len(places))
	for i, place := range places {
		file, err := ini.LooseLoad(place.Filename)
		if err != nil {
			return nil // to pass over a damaged file could mean using another identity's keys
		}
		sections[i] = file.Section(place.Profile)
	}
	for _, way := range [][]string{{"aws_access_key_id", "aws_secret_access_key"}, {"sso_role_name"}, {"credential_process"}} {
		for i, section := range sections {
			if hasSettings(section, way) {
				return places[i]
			}
		}
	}
	return nil
}

func hasSettings(section *ini.Section, names []string) bool {
	for _, name := range names {
		if section.Key(name).String() == "" {
			return false
		}
	}
	return true
}

// ProfileAsVariables returns an environment that means, on another machine, what ~/.aws does here.
func ProfileAsVariables(environ env.Env) map[string]string {
	p := chosenProfile(environ)
	variables := map[string]string{
		"AWS_ENDPOINT_URL":   p.setting("endpoint_url"),
		"AWS_DEFAULT_REGION": p.setting("region"),
	}
	provider := p.provider()
	if provider == nil || environ.Get("AWS_ACCESS_KEY_ID") != "" {
		return variables
	}
	if keys, err := provider.RetrieveWithCredContext(nil); err == nil {
		variables["AWS_ACCESS_KEY_ID"] = keys.AccessKeyID
		variables["AWS_SECRET_ACCESS_KEY"] = keys.SecretAccessKey
		variables["AWS_SESSION_TOKEN"] = keys.SessionToken
	}
	return variables
}
