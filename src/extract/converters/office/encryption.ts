/** Office keeps an encrypted DOCX, PPTX or XLSX in the container of its old formats, under this name. */
export const isEncryptedPackage = (file: Buffer): boolean =>
  file.toString('hex', 0, 4) === 'd0cf11e0' && file.includes('EncryptedPackage', 0, 'utf16le');
