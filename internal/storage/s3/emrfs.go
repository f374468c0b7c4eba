package s3

import (
	"cmp"
	"fmt"
	"strings"
)

// EMRFS is the client that Amazon EMR uses for s3:// and s3n://. Its properties are in emrfs-site.xml.

// emrfs returns a property, of which a bucket's own wins.
func (p properties) emrfs(name string) string {
	return cmp.Or(p.conf.String("fs.s3.bucket."+p.bucket+"."+name, ""), p.conf.String("fs.s3."+name, ""))
}

func (p properties) hasEMRFS(flag string) bool { return strings.EqualFold(p.emrfs(flag), "true") }

// preferred chooses the setting of the client that the scheme stands for, and else the other's.
func (p properties) preferred(ofS3A, ofEMRFS string) string {
	if p.scheme == "s3a" {
		return cmp.Or(ofS3A, ofEMRFS)
	}
	return cmp.Or(ofEMRFS, ofS3A)
}

// encryption returns the method by S3A's name for it, and the key in KMS.
func (p properties) encryption() (method, keyID string, err error) {
	method = cmp.Or(p.get("encryption.algorithm"), p.get("server-side-encryption-algorithm"))
	keyID = cmp.Or(p.get("encryption.key"), p.get("server-side-encryption.key"))
	emrfsKeyID := p.emrfs("serverSideEncryption.kms.keyId")
	switch {
	case p.scheme == "s3a" && method != "":
		return method, keyID, nil
	case p.hasEMRFS("cse.enabled"):
		return "", "", fmt.Errorf("fs.s3.cse.enabled, as in emrfs-site.xml, asks for client-side encryption in %s, which is not supported; "+
			"if server-side encryption will do, add -D fs.s3.cse.enabled=false -D fs.s3.enableServerSideEncryption=true", p.bucket)
	case !p.hasEMRFS("enableServerSideEncryption"):
		return method, keyID, nil
	case emrfsKeyID != "", p.emrfs("serverSideEncryptionAlgorithm") == "aws:kms":
		return "SSE-KMS", emrfsKeyID, nil
	}
	return "AES256", "", nil
}
