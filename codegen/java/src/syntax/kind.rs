//! The node kinds of tree-sitter-java that the subset tells apart.

use crate::typed::Operator;
use adlc_ir::Prim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Program,
    Import,
    Package,
    Asterisk,
    Class,
    /// An enum or a record, which have members that the source does not spell out.
    DerivedClass,
    Interface,
    Supertypes,
    ClassBody,
    Field,
    Method,
    Modifiers,
    Static,
    Final,
    Private,
    Parameters,
    Parameter,
    VariadicParameter,
    Declarator,
    Dimensions,
    OpenBracket,
    Prim(Prim),
    Void,
    ArrayType,
    NamedType,

    Block,
    Declaration,
    ExpressionStatement,
    If,
    While,
    Do,
    For,
    ForEach,
    Labeled,
    Break,
    Continue,
    Return,
    Yield,
    Assert,
    Switch,
    SwitchBlock,
    SwitchGroup,
    SwitchRule,
    SwitchLabel,
    Semicolon,

    Identifier,
    QualifiedName,
    Integer,
    Real,
    Character,
    True,
    False,
    Parenthesized,
    Assignment,
    Binary,
    Unary,
    Update,
    Conditional,
    Cast,
    FieldAccess,
    ArrayAccess,
    ArrayInitializer,
    ArrayCreation,
    Call,
    Arguments,

    Operator(Operator),
    Compound(Operator),
    /// `++` or `--`.
    Step(Operator),
    Assign,
    AndAlso,
    OrElse,
    Not,
    Complement,

    /// Java outside the subset.
    Other,
    /// Punctuation, keywords, annotations and comments: left out of the tree.
    Ignored,
    /// A node that only wraps another: its children take its place.
    Wrapper,
}

impl Kind {
    pub fn named(name: &str) -> Self {
        match name {
            "import_declaration" => Self::Import,
            "package_declaration" | "module_declaration" => Self::Package,
            "asterisk" => Self::Asterisk,
            "class_declaration" => Self::Class,
            "enum_declaration" | "record_declaration" => Self::DerivedClass,
            "interface_declaration" | "annotation_type_declaration" => Self::Interface,
            "superclass" | "super_interfaces" | "extends_interfaces" => Self::Supertypes,
            "class_body" | "interface_body" | "enum_body" | "annotation_type_body" => Self::ClassBody,
            "field_declaration" | "constant_declaration" => Self::Field,
            "method_declaration" => Self::Method,
            "modifiers" => Self::Modifiers,
            "formal_parameters" => Self::Parameters,
            "formal_parameter" => Self::Parameter,
            "spread_parameter" => Self::VariadicParameter,
            "variable_declarator" => Self::Declarator,
            "dimensions" => Self::Dimensions,
            "boolean_type" => Self::Prim(Prim::Bool),
            "void_type" => Self::Void,
            "array_type" => Self::ArrayType,
            "type_identifier" | "scoped_type_identifier" | "generic_type" => Self::NamedType,
            "block" => Self::Block,
            "local_variable_declaration" => Self::Declaration,
            "expression_statement" => Self::ExpressionStatement,
            "if_statement" => Self::If,
            "while_statement" => Self::While,
            "do_statement" => Self::Do,
            "for_statement" => Self::For,
            "enhanced_for_statement" => Self::ForEach,
            "labeled_statement" => Self::Labeled,
            "break_statement" => Self::Break,
            "continue_statement" => Self::Continue,
            "return_statement" => Self::Return,
            "yield_statement" => Self::Yield,
            "assert_statement" => Self::Assert,
            "switch_expression" => Self::Switch,
            "switch_block" => Self::SwitchBlock,
            "switch_block_statement_group" => Self::SwitchGroup,
            "switch_rule" => Self::SwitchRule,
            "switch_label" => Self::SwitchLabel,
            "identifier" | "underscore_pattern" => Self::Identifier,
            "scoped_identifier" => Self::QualifiedName,
            "decimal_integer_literal" | "hex_integer_literal" => Self::Integer,
            "octal_integer_literal" | "binary_integer_literal" => Self::Integer,
            "decimal_floating_point_literal" | "hex_floating_point_literal" => Self::Real,
            "character_literal" => Self::Character,
            "true" => Self::True,
            "false" => Self::False,
            "parenthesized_expression" => Self::Parenthesized,
            "assignment_expression" => Self::Assignment,
            "binary_expression" => Self::Binary,
            "unary_expression" => Self::Unary,
            "update_expression" => Self::Update,
            "ternary_expression" => Self::Conditional,
            "cast_expression" => Self::Cast,
            "field_access" => Self::FieldAccess,
            "array_access" => Self::ArrayAccess,
            "array_initializer" => Self::ArrayInitializer,
            "array_creation_expression" => Self::ArrayCreation,
            "method_invocation" => Self::Call,
            "argument_list" => Self::Arguments,
            "line_comment" | "block_comment" | "annotation" | "marker_annotation" => Self::Ignored,
            "throws" | "type_parameters" | "type_arguments" | "permits" => Self::Ignored,
            "integral_type" | "floating_point_type" | "annotated_type" => Self::Wrapper,
            "program" | "enum_body_declarations" | "type_list" => Self::Wrapper,
            _ => Self::Other,
        }
    }

    pub fn token(text: &str) -> Self {
        match text {
            "static" => Self::Static,
            "final" => Self::Final,
            "private" => Self::Private,
            "byte" => Self::Prim(Prim::I8),
            "short" => Self::Prim(Prim::I16),
            "char" => Self::Prim(Prim::U16),
            "int" => Self::Prim(Prim::I32),
            "long" => Self::Prim(Prim::I64),
            "float" => Self::Prim(Prim::F32),
            "double" => Self::Prim(Prim::F64),
            ";" => Self::Semicolon,
            "[" => Self::OpenBracket,
            "=" => Self::Assign,
            "&&" => Self::AndAlso,
            "||" => Self::OrElse,
            "!" => Self::Not,
            "~" => Self::Complement,
            "++" => Self::Step(Operator::Add),
            "--" => Self::Step(Operator::Sub),
            _ => Operator::spelled(text)
                .map(Self::Operator)
                .or_else(|| text.strip_suffix('=').and_then(Operator::spelled).map(Self::Compound))
                .unwrap_or(Self::Ignored),
        }
    }

    /// Whether a node of this kind says anything under `parent`.
    pub fn matters_in(self, parent: Kind) -> bool {
        match self {
            Self::Ignored | Self::Wrapper => false,
            Self::OpenBracket => parent == Self::Dimensions,
            // A separator in `for`, and the empty statement.
            Self::Semicolon => {
                matches!(parent, Self::For | Self::ForEach | Self::While | Self::Do | Self::If | Self::Labeled)
            }
            _ => true,
        }
    }
}
