import { Image } from "lucide-react";
import { Component, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { LongText } from "../controls/LongText";
import { showToast } from "../controls/toast";
import "./markdown.css";

/** Longer text is shown as it is, since parsing it would stall the window. */
const LONGEST = 50_000;
const PLUGINS = [remarkGfm];

/** The window never leaves for an address that a model wrote; the person can paste it elsewhere. */
function Address({ url, children }: { url?: string; children: ReactNode }) {
  if (!url) return <span>{children}</span>;
  async function copy() {
    await navigator.clipboard.writeText(url ?? "");
    showToast({ tone: "done", message: `Copied ${url}` });
  }
  return (
    <button type="button" className="address" title={`Copy ${url}`} onClick={copy}>
      {children}
    </button>
  );
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <Address url={href}>{children}</Address>,
  // Fetching an image would send whatever its address holds to whoever it names.
  img: ({ src, alt }) => (
    <Address url={src}>
      <Image /> {alt || "image"}
    </Address>
  ),
};

/** Text nested thousands deep overflows the parser's stack. */
class OrPlain extends Component<{ plain: ReactNode; children: ReactNode }> {
  override state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });
  override render = () => (this.state.failed ? this.props.plain : this.props.children);
}

/** Markdown from anywhere. HTML in it stays text, and nothing is fetched or followed. */
export const Markdown = memo(({ text }: { text: string }) => {
  const plain = (
    <p className="prose">
      <LongText text={text} />
    </p>
  );
  if (text.length > LONGEST) return plain;
  return (
    <div className="markdown">
      <OrPlain plain={plain}>
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </OrPlain>
    </div>
  );
});
