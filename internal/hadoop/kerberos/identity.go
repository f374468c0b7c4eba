// Package kerberos proves who we are to a secured cluster: by a keytab, a ticket cache or Hadoop's delegation tokens.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
)

// The properties behind --principal and --keytab.
const PrincipalKey, KeytabKey = "sqoop.kerberos.principal", "sqoop.kerberos.keytab"

// ErrKDCUnreachable marks the one failure that may pass by itself.
var ErrKDCUnreachable = errors.New("cannot reach the KDC")

// IsRequired reports whether HDFS is secured.
func IsRequired(conf hadoopconf.Conf) bool {
	return strings.EqualFold(conf.String("hadoop.security.authentication", ""), "kerberos")
}

// Identity is a principal whose ticket is kept fresh. Several goroutines may use it.
type Identity struct {
	config *config.Config
	name   types.PrincipalName
	realm  string
	// keys is nil if the tickets come from the file at cachePath.
	keys      *keytab.Keytab
	cachePath string

	mu     sync.Mutex
	ticket *credentials.Credential
	client *client.Client
	// tried is when the ticket was last refreshed, or failed to be.
	tried time.Time
}

// identities lets all of a process's connections share one login.
var identities sync.Map

// Configured returns the identity that the properties name.
func Configured(site hadoopconf.Client) (*Identity, error) {
	return For(site.Conf.String(PrincipalKey, ""), site.Conf.String(KeytabKey, ""), site.Env)
}

// For reads a keytab or, without one, the ticket cache. It does not contact the KDC.
func For(principal, keytabPath string, _ env.Env) (*Identity, error) {
	load, _ := identities.LoadOrStore([2]string{principal, keytabPath}, sync.OnceValues(func() (*Identity, error) {
		return newIdentity(principal, strings.TrimPrefix(keytabPath, "file://"))
	}))
	return load.(func() (*Identity, error))()
}

func newIdentity(principal, keytabPath string) (i *Identity, err error) {
	i = &Identity{}
	var cacheName string
	if i.config, cacheName, err = loadConfig(); err != nil {
		return nil, err
	}
	if keytabPath != "" {
		return i, i.readKeytab(principal, keytabPath)
	}
	if i.cachePath, err = cachePath(cacheName); err != nil {
		return nil, err
	}
	if i.ticket, err = i.readCache(); err != nil {
		return nil, err
	}
	i.name = i.ticket.Client.PrincipalName
	i.realm = i.ticket.Client.Realm
	if principal != "" && principal != i.String() && principal != i.name.PrincipalNameString() {
		return nil, fmt.Errorf("the ticket cache %s is that of %s, and not of %s; add --keytab", i.cachePath, i, principal)
	}
	go i.keepRenewing()
	return i, nil
}

func (i *Identity) readKeytab(principal, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the keytab: %w; it must be a local file", err)
	}
	// The parser's errors quote the keys.
	i.keys = keytab.New()
	if i.keys.Unmarshal(content) != nil || len(i.keys.Entries) == 0 {
		return fmt.Errorf("%s is not a keytab", path)
	}
	if host, err := os.Hostname(); err == nil {
		principal = strings.Replace(principal, "/_HOST", "/"+strings.ToLower(host), 1)
	}
	var held string
	for _, entry := range i.keys.Entries {
		name := strings.Join(entry.Principal.Components, "/")
		held = name + "@" + entry.Principal.Realm
		if principal == "" || principal == name || principal == held {
			i.name = types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name)
			i.realm = entry.Principal.Realm
			return nil
		}
	}
	return fmt.Errorf("the keytab %s has no key for %s, but one for %s; check --principal", path, principal, held)
}

func (i *Identity) readCache() (ticket *credentials.Credential, err error) {
	defer func() {
		if recover() != nil { // the parser does not check its bounds
			err = fmt.Errorf("%s is not a ticket cache; run kinit", i.cachePath)
		}
	}()
	cache, err := credentials.LoadCCache(i.cachePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the cluster needs Kerberos, and there is no ticket cache %s; run kinit, or give --keytab", i.cachePath)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ticket cache %s: %w; run kinit", i.cachePath, err)
	}
	ticket, found := cache.GetEntry(ticketService(cache.DefaultPrincipal.Realm))
	if !found {
		return nil, fmt.Errorf("the ticket cache %s has no ticket-granting ticket; run kinit", i.cachePath)
	}
	return ticket, nil
}

func ticketService(realm string) types.PrincipalName {
	return types.PrincipalName{NameType: nametype.KRB_NT_SRV_INST, NameString: []string{"krbtgt", realm}}
}

func (i *Identity) String() string { return i.name.PrincipalNameString() + "@" + i.realm }

// ShortName is the account's name under Hadoop's default rule.
func (i *Identity) ShortName() string { return i.name.NameString[0] }

// keepRenewing runs for the life of the process, since a cache's ticket can't be renewed once it has expired.
func (i *Identity) keepRenewing() {
	for range time.Tick(time.Second) {
		_, _ = i.Client() // the next connection reports it
	}
}

// Client returns one whose ticket is valid. Ask again for each connection.
func (i *Identity) Client() (*client.Client, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	var err error
	if i.isDue() {
		i.tried, err = time.Now(), i.refresh()
	}
	switch {
	case i.ticket != nil && time.Now().Before(i.ticket.EndTime):
	case i.keys != nil:
		return nil, i.explain("log in", cmp.Or(err, errors.New("the clock skew is greater than the ticket's life")))
	default:
		return nil, fmt.Errorf("the Kerberos ticket of %s expired at %s; run kinit, or give --keytab", i, i.ticket.EndTime.Local().Format(time.DateTime))
	}
	if i.client == nil {
		cache := &credentials.CCache{DefaultPrincipal: i.ticket.Client, Credentials: []*credentials.Credential{i.ticket}}
		if i.client, err = client.NewFromCCache(cache, i.config, client.DisablePAFXFAST(true)); err != nil {
			i.client = nil
			return nil, i.explain("log in", err)
		}
	}
	return i.client, nil
}

// isDue is true in the second half of a ticket's life, at ever shorter intervals.
func (i *Identity) isDue() bool {
	if i.ticket == nil {
		return true
	}
	left := time.Until(i.ticket.EndTime)
	return left < i.ticket.EndTime.Sub(i.ticket.StartTime)/2 && time.Since(i.tried) > left/4
}

// refresh prefers a newer ticket that kinit has put in the cache.
func (i *Identity) refresh() error {
	if i.keys != nil {
		request, err := messages.NewASReqForTGT(i.realm, i.config, i.name)
		if err != nil {
			return err
		}
		reply, err := client.NewWithKeytab(i.name.PrincipalNameString(), i.realm, i.keys, i.config, client.DisablePAFXFAST(true)).ASExchange(i.realm, request, 0)
		return i.adopt(reply.KDCRepFields, err)
	}
	if newer, err := i.readCache(); err == nil && newer.Client.PrincipalName.Equal(i.name) && newer.EndTime.After(i.ticket.EndTime) {
		i.ticket = newer
		i.client = nil
		return nil
	}
	var old messages.Ticket
	if err := old.Unmarshal(i.ticket.Ticket); err != nil || !i.ticket.RenewTill.After(i.ticket.EndTime) || time.Now().After(i.ticket.EndTime) {
		return err
	}
	renewer := client.NewWithPassword(i.name.PrincipalNameString(), i.realm, "", i.config)
	_, reply, err := renewer.TGSREQGenerateAndExchange(ticketService(i.realm), i.realm, old, i.ticket.Key, true)
	return i.adopt(reply.KDCRepFields, err)
}

func (i *Identity) adopt(reply messages.KDCRepFields, err error) error {
	if err != nil {
		return err
	}
	facts := reply.DecryptedEncPart
	ticket := &credentials.Credential{
		Key:       facts.Key,
		AuthTime:  time.Now(),
		StartTime: time.Now(),
		EndTime:   facts.EndTime,
		RenewTill: facts.RenewTill,
	}
	ticket.Client.PrincipalName = i.name
	ticket.Client.Realm = i.realm
	ticket.Server.PrincipalName = ticketService(i.realm)
	ticket.Server.Realm = i.realm
	if ticket.Ticket, err = reply.Ticket.Marshal(); err == nil {
		i.ticket = ticket
		i.client = nil
	}
	return err
}

// explain goes by the text, since the library flattens its errors.
func (i *Identity) explain(action string, err error) error {
	text := err.Error()
	has := func(words string) bool { return strings.Contains(strings.ToLower(text), words) }
	cause := fmt.Errorf("%.400s", text)
	switch {
	case has("skew"), has("tkt_nyv"):
		cause = ErrSkew
	case has("s_principal_unknown"):
		cause = errors.New("the KDC does not know that service; check its principal in the configuration, and the host's name")
	case has("c_principal_unknown"), has("client_revoked"), has("key_expired"):
		cause = errors.New("the KDC does not know the principal, or has locked it; ask its administrator")
	case has("preauth_failed"), has("keytab incorrect"), has("matching key not found"):
		cause = errors.New("the KDC refused the keytab's key, as it does after a change of password; get a new keytab")
	case has("tkt_expired"):
		cause = errors.New("the ticket has expired; run kinit, or give --keytab")
	case has("no kdcs defined"):
		cause = fmt.Errorf("%s names no KDC for the realm", configPaths())
	case has("networking_error"):
		cause = fmt.Errorf("%w; check that it runs, and its address in %s", ErrKDCUnreachable, configPaths())
	}
	return fmt.Errorf("cannot %s as %s: %w", action, i, cause)
}

// ErrSkew is the refusal of a machine whose clock is wrong.
var ErrSkew = errors.New("this machine's clock is too far from the cluster's for Kerberos; set both by NTP")
