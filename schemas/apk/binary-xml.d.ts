// The package ships no types. This is the part that we use.
declare module "@devicefarmer/adbkit-apkreader/lib/apkreader/parser/binaryxml.js" {
  export interface XmlElement {
    nodeName: string;
    attributes?: { name: string; value: string | null; typedValue: { value: unknown } }[];
    childNodes?: XmlElement[];
  }
  export default class BinaryXmlParser {
    constructor(xml: Buffer);
    parse(): XmlElement | null;
  }
}
