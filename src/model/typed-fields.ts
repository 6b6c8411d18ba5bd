/** What a page's JSON-LD, microdata or Open Graph says, in one shape. Whatever it does not say is left out. */
export interface TypedFields {
  /** The main image's absolute URL. */
  image?: string | undefined;
  /** The names of the pages that lead to this one, outermost first. */
  breadcrumbs?: string[] | undefined;
  article?: ArticleFields | undefined;
  product?: ProductFields | undefined;
  event?: EventFields | undefined;
  faq?: { question: string; answer: string }[] | undefined;
  /** A thread's posts, or a question and then its answers. */
  posts?: PostFields[] | undefined;
}

export interface ArticleFields {
  section?: string | undefined;
  publisher?: string | undefined;
  keywords?: string[] | undefined;
  modifiedAt?: string | undefined;
}

export interface ProductFields {
  name?: string | undefined;
  /** The price of the first offer, or the lowest of a range. */
  price?: number | undefined;
  currency?: string | undefined;
  sku?: string | undefined;
  brand?: string | undefined;
  /** One of schema.org's names, such as `InStock`. */
  availability?: string | undefined;
}

export interface EventFields {
  name?: string | undefined;
  startsAt?: string | undefined;
  endsAt?: string | undefined;
  location?: string | undefined;
}

export interface PostFields {
  text: string;
  author?: string | undefined;
  publishedAt?: string | undefined;
}
