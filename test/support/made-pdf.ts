/** A one-page PDF. `shown` is a PDF string, `font` a font dictionary, and `padding` a stream that nothing refers to. */
export function madePdf(shown, { font = '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>', padding = '' } = {}) {
  const stream = (data) =>
    Buffer.concat([`<</Length ${data.length}>>stream\n`, data, '\nendstream'].map((part) => Buffer.from(part)));
  const objects = [
    stream(padding),
    '<</Type/Catalog/Pages 3 0 R>>',
    '<</Type/Pages/Kids[4 0 R]/Count 1>>',
    `<</Type/Page/Parent 3 0 R/MediaBox[0 0 612 792]/Contents 5 0 R/Resources<</Font<</F1 ${font}>>>>>>`,
    stream(`BT /F1 12 Tf 72 720 Td ${shown} Tj ET`),
  ];
  const parts = [];
  let size = 0;
  const write = (...pieces) => {
    for (const piece of pieces) parts.push(Buffer.from(piece));
    size += pieces.reduce((sum, piece) => sum + piece.length, 0);
  };
  write('%PDF-1.4\n');
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [i, object] of objects.entries()) {
    table += `${String(size).padStart(10, '0')} 00000 n \n`;
    write(`${i + 1} 0 obj\n`, object, '\nendobj\n');
  }
  write(table, `trailer\n<</Size ${objects.length + 1}/Root 2 0 R>>\nstartxref\n${size}\n%%EOF\n`);
  return Buffer.concat(parts);
}

/** A font that is not embedded and has no ToUnicode map, so that only Adobe's predefined CMaps tell its characters. */
export const cidFont = (cmap, ordering) =>
  `<</Type/Font/Subtype/Type0/BaseFont/Plain/Encoding/${cmap}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0` +
  `/BaseFont/Plain/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>` +
  '/FontDescriptor<</Type/FontDescriptor/FontName/Plain/Flags 6/FontBBox[0 -200 1000 900]>>>>]>>';

export const CJK_FONTS = [
  { cmap: '90ms-RKSJ-H', ordering: 'Japan1', hex: '93fa967b8cea', text: '日本語' },
  { cmap: 'UniJIS-UCS2-V', ordering: 'Japan1', hex: '65e5672c8a9e', text: '日本語' },
  { cmap: 'Identity-H', ordering: 'Japan1', hex: '034b034d', text: 'あい' },
  { cmap: 'GBK-EUC-H', ordering: 'GB1', hex: 'd6d0cec4', text: '中文' },
  { cmap: 'ETen-B5-H', ordering: 'CNS1', hex: 'a4a4a4e5', text: '中文' },
  { cmap: 'KSCms-UHC-H', ordering: 'Korea1', hex: 'c7d1b1db', text: '한글' },
];
